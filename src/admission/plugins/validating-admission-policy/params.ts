// Finds the objects that a binding's `paramRef` names.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/generic/policy_dispatcher.go.

import type { ResourceType } from "../../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { matchesLabels, requirementsOf } from "../../../model/selectors.ts";
import type { ParamRef } from "../../../model/types/admission-policy.ts";
import type { Cluster } from "../../../store/cluster.ts";

/** A served version of a kind. It keeps its identity until its way of reading stored objects changes. */
export interface ServedParamKind {
  readonly type: ResourceType;
  readonly storage: { readonly resource: ResourceId; read(stored: KubeObject): KubeObject };
}

/** A policy or a binding cannot be applied as it is written. The failure policy decides. */
export class PolicyConfigError extends Error {}

interface CachedParams {
  readonly kind: ServedParamKind;
  readonly objects: readonly KubeObject[];
}

type CacheByNamespace = Map<string, WeakMap<ParamRef, CachedParams>>;

/** Results are cached until the next write to that resource in that namespace, which the feed reports at once. */
export class ParamResolver {
  readonly #cluster: Cluster;
  readonly #cache = new Map<ResourceId, CacheByNamespace>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** The objects are shared, and must not be changed. */
  find(kind: ServedParamKind, ref: ParamRef, requestNamespace: string): readonly KubeObject[] {
    const namespace = resolveParamNamespace(kind.type, ref, requestNamespace);
    const cached = this.#cacheFor(kind.storage.resource).get(namespace)?.get(ref);
    const objects = cached?.kind === kind ? cached.objects : this.#search(kind, ref, namespace);
    if (objects.length > 0 || ref.parameterNotFoundAction === "Allow") return objects;
    throw new PolicyConfigError("no params found for policy binding with `Deny` parameterNotFoundAction");
  }

  #search(kind: ServedParamKind, ref: ParamRef, namespace: string): KubeObject[] {
    const { resource, read } = kind.storage;
    const candidates = ref.selector
      ? [...this.#cluster.list(resource, namespace)]
      : [this.#cluster.get(resource, namespace, ref.name ?? "")].filter((object) => object !== undefined);
    const requirements = requirementsOf(ref.selector ?? {});
    const objects = candidates.filter(({ metadata }) => matchesLabels(requirements, metadata.labels)).map(read);
    // An empty result is not cached: the namespace may not exist, and then no write would ever evict the entry.
    if (candidates.length > 0) this.#remember(ref, namespace, { kind, objects });
    return objects;
  }

  #remember(ref: ParamRef, namespace: string, found: CachedParams): void {
    const byNamespace = this.#cacheFor(found.kind.storage.resource);
    byNamespace.set(namespace, (byNamespace.get(namespace) ?? new WeakMap()).set(ref, found));
  }

  #cacheFor(resource: ResourceId): CacheByNamespace {
    const cached = this.#cache.get(resource);
    if (cached) return cached;
    const byNamespace: CacheByNamespace = new Map();
    this.#cache.set(resource, byNamespace);
    this.#cluster.follow(resource, ({ namespace }) => void byNamespace.delete(namespace));
    return byNamespace;
  }
}

function resolveParamNamespace({ kind, namespaced }: ResourceType, ref: ParamRef, requestNamespace: string): string {
  if (!namespaced && ref.namespace)
    throw new PolicyConfigError(`paramRef has a namespace, but a ${kind} is cluster-scoped`);
  const namespace = namespaced ? ref.namespace || requestNamespace : "";
  if (namespace || !namespaced) return namespace;
  throw new PolicyConfigError(`paramRef needs a namespace to find a ${kind} for a cluster-scoped request`);
}
