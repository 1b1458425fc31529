// Finds the objects that a binding's `paramRef` names.

import type { ResourceType } from "../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { matchesLabels, requirementsOf } from "../../model/selectors.ts";
import type { ParamRef } from "../../model/types/admission-policy.ts";
import type { Cluster } from "../../store/cluster.ts";

/** A served version of a kind. It stays the same object for as long as it reads stored objects in the same way. */
export interface ParameterKind {
  readonly type: ResourceType;
  readonly storage: { readonly resource: ResourceId; read(stored: KubeObject): KubeObject };
}

/** A policy or a binding cannot be applied as it is written. The failure policy decides. */
export class Misconfigured extends Error {}

interface Found {
  readonly kind: ParameterKind;
  readonly objects: readonly KubeObject[];
}

type ByNamespace = Map<string, WeakMap<ParamRef, Found>>;

/** What was found is kept until the next write to that resource in that namespace, which the feed tells of at once. */
export class Parameters {
  readonly #cluster: Cluster;
  readonly #found = new Map<ResourceId, ByNamespace>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** The objects are shared, and must not be changed. */
  find(kind: ParameterKind, ref: ParamRef, requestNamespace: string): readonly KubeObject[] {
    const namespace = namespaceOf(kind.type, ref, requestNamespace);
    const known = this.#following(kind.storage.resource).get(namespace)?.get(ref);
    const objects = known?.kind === kind ? known.objects : this.#search(kind, ref, namespace);
    if (objects.length > 0 || ref.parameterNotFoundAction === "Allow") return objects;
    throw new Misconfigured("no params found for policy binding with `Deny` parameterNotFoundAction");
  }

  #search(kind: ParameterKind, ref: ParamRef, namespace: string): KubeObject[] {
    const { resource, read } = kind.storage;
    const candidates = ref.selector
      ? [...this.#cluster.list(resource, namespace)]
      : [this.#cluster.get(resource, namespace, ref.name ?? "")].filter((object) => object !== undefined);
    const requirements = requirementsOf(ref.selector ?? {});
    const objects = candidates.filter(({ metadata }) => matchesLabels(requirements, metadata.labels)).map(read);
    // For a namespace without such objects, no write would ever remove the entry.
    if (candidates.length > 0) this.#keep(ref, namespace, { kind, objects });
    return objects;
  }

  #keep(ref: ParamRef, namespace: string, found: Found): void {
    const byNamespace = this.#following(found.kind.storage.resource);
    byNamespace.set(namespace, (byNamespace.get(namespace) ?? new WeakMap()).set(ref, found));
  }

  #following(resource: ResourceId): ByNamespace {
    const known = this.#found.get(resource);
    if (known) return known;
    const byNamespace: ByNamespace = new Map();
    this.#found.set(resource, byNamespace);
    this.#cluster.follow(resource, ({ namespace }) => void byNamespace.delete(namespace));
    return byNamespace;
  }
}

function namespaceOf({ kind, namespaced }: ResourceType, ref: ParamRef, requestNamespace: string): string {
  if (!namespaced && ref.namespace) throw new Misconfigured(`paramRef has a namespace, but a ${kind} is in none`);
  const namespace = namespaced ? ref.namespace || requestNamespace : "";
  if (namespace || !namespaced) return namespace;
  throw new Misconfigured(`paramRef needs a namespace to find a ${kind} for a write that is in none`);
}
