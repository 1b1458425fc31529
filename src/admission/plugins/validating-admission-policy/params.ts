// Finds the objects that a binding's `paramRef` names.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/policy/generic/policy_dispatcher.go.

import type { ResourceType } from "../../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { matchesLabels, requirementsOf } from "../../../model/selectors.ts";
import type { ParamRef } from "../../../model/types/admission-policy.ts";
import type { Store } from "../../../store/store.ts";
import type { AdmissionRequest } from "../../plugin.ts";

/** A served version of a kind. It keeps its identity until its way of reading stored objects changes. */
export interface ServedParamKind {
  readonly type: ResourceType;
  readonly storage: {
    readonly resource: ResourceId;
    read(stored: KubeObject): KubeObject;
    /** Present if a webhook converts, and `read` then works only within its `run`. */
    readonly converter?: { run<T>(work: () => T): Promise<T> };
  };
}

/** A policy or a binding cannot be applied as it is written. The failure policy decides. */
export class PolicyConfigError extends Error {}

interface CachedParams {
  readonly kind: ServedParamKind;
  readonly objects: readonly KubeObject[];
}

type CacheByNamespace = Map<string, WeakMap<ParamRef, CachedParams>>;
export type ParamStore = Pick<Store, "follow" | "revision" | "values" | "getValue">;

/** Larger results are read anew for each request, one object at a time. */
const MAX_CACHED_BYTES = 2 ** 20;

/** Results are cached until the next write to that resource in that namespace, which the feed reports at once. */
export class ParamResolver {
  readonly #store: ParamStore;
  readonly #cache = new Map<ResourceId, CacheByNamespace>();

  constructor(store: ParamStore) {
    this.#store = store;
  }

  /** The objects as of one revision. They are shared, and must not be changed. */
  find(
    kind: ServedParamKind,
    ref: ParamRef,
    requestNamespace: string,
    pause: AdmissionRequest["pause"],
  ): Iterable<KubeObject> | AsyncIterable<KubeObject> {
    const namespace = resolveParamNamespace(kind.type, ref, requestNamespace);
    const cached = this.#cacheFor(kind.storage.resource).get(namespace)?.get(ref);
    if (cached?.kind !== kind) return this.#search(kind, ref, namespace, pause);
    if (cached.objects.length === 0) requireOptional(ref);
    return cached.objects;
  }

  async *#search(
    kind: ServedParamKind,
    ref: ParamRef,
    namespace: string,
    pause: AdmissionRequest["pause"],
  ): AsyncIterable<KubeObject> {
    const { resource, read, converter } = kind.storage;
    const store = this.#store;
    const candidates = ref.selector
      ? store.values({ resource, namespace, revision: store.revision })
      : [store.getValue(resource, namespace, ref.name ?? "")].filter((value) => value !== undefined);
    const requirements = requirementsOf(ref.selector ?? {});
    const objects: KubeObject[] = [];
    let cache: WeakMap<ParamRef, CachedParams> | undefined;
    let bytes = 0;
    for (const value of candidates) {
      // This comes before the first pause, so any later write discards it, and with it what is put there below.
      // Without a candidate there is none: the namespace may not exist, and then no write would ever evict it.
      cache ??= this.#cacheOf(resource, namespace);
      await pause?.();
      if (!matchesLabels(requirements, value.metadata().labels)) continue;
      const stored = value.object();
      const object = converter ? await converter.run(() => read(stored)) : read(stored);
      bytes += value.size;
      if (bytes <= MAX_CACHED_BYTES) objects.push(object);
      yield object;
    }
    if (bytes <= MAX_CACHED_BYTES) cache?.set(ref, { kind, objects });
    if (bytes === 0) requireOptional(ref);
  }

  #cacheOf(resource: ResourceId, namespace: string): WeakMap<ParamRef, CachedParams> {
    const byNamespace = this.#cacheFor(resource);
    const cache = byNamespace.get(namespace) ?? new WeakMap();
    byNamespace.set(namespace, cache);
    return cache;
  }

  #cacheFor(resource: ResourceId): CacheByNamespace {
    const cached = this.#cache.get(resource);
    if (cached) return cached;
    const byNamespace: CacheByNamespace = new Map();
    this.#cache.set(resource, byNamespace);
    this.#store.follow(resource, ({ namespace }) => void byNamespace.delete(namespace));
    return byNamespace;
  }
}

function requireOptional({ parameterNotFoundAction }: ParamRef): void {
  if (parameterNotFoundAction !== "Allow")
    throw new PolicyConfigError("no params found for policy binding with `Deny` parameterNotFoundAction");
}

function resolveParamNamespace({ kind, namespaced }: ResourceType, ref: ParamRef, requestNamespace: string): string {
  if (!namespaced && ref.namespace)
    throw new PolicyConfigError(`paramRef has a namespace, but a ${kind} is cluster-scoped`);
  const namespace = namespaced ? ref.namespace || requestNamespace : "";
  if (namespace || !namespaced) return namespace;
  throw new PolicyConfigError(`paramRef needs a namespace to find a ${kind} for a cluster-scoped request`);
}
