// Tracks which objects are in a namespace, for deleting them.
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import type { ResourceId } from "../../model/objects.ts";
import { CRDS } from "../../model/types/crd.ts";
import type { Change, SmallMetadata } from "../../store/cluster.ts";
import { keyOf, parseKey } from "../../store/encoding.ts";
import type { Store } from "../../store/store.ts";
import { propagationOf } from "../gc/owner-index.ts";

/** What is left in one terminating namespace, kept up to date so that no change makes it be read again. */
export class NamespaceContents {
  /** How many objects each resource has, and how many carry each finalizer. No count is 0. */
  readonly resources = new Map<ResourceId, number>();
  readonly finalizers = new Map<string, number>();
  readonly #toDelete = new Map<ResourceId, Set<string>>();
  /** The keys that have been counted, until all of them are. */
  #counted: Set<string> | undefined = new Set();

  /** Counts what is stored, in slices of time. `apply` must get each change from the moment of this call. */
  async read(store: Store, resources: Iterable<ResourceId>, namespace: string, cause: string): Promise<void> {
    for (const resource of resources) {
      for (const [key] of this.#counted ? store.keysOf(resource, namespace) : []) {
        if (sliceIsOver()) await nextSlice(cause);
        if (this.#counted?.has(key)) continue;
        this.#add(resource, key, store.getMetadata(resource, namespace, parseKey(key).name));
      }
    }
    this.#counted = undefined;
  }

  apply({ resource, namespace, name, beforeMetadata, afterMetadata }: Change): void {
    const key = keyOf(resource, namespace, name);
    if (beforeMetadata && (this.#counted?.has(key) ?? true)) this.#count(resource, beforeMetadata, -1);
    this.#toDelete.get(resource)?.delete(key);
    this.#add(resource, key, afterMetadata);
  }

  /** The keys of the objects on which a delete would have an effect. */
  toDelete(resource: ResourceId): string[] {
    return [...(this.#toDelete.get(resource) ?? [])];
  }

  #add(resource: ResourceId, key: string, metadata: SmallMetadata | undefined): void {
    this.#counted?.add(key);
    if (!metadata) return;
    this.#count(resource, metadata, 1);
    if (needsDelete(metadata))
      this.#toDelete.set(resource, (this.#toDelete.get(resource) ?? new Set<string>()).add(key));
  }

  #count(resource: ResourceId, { finalizers = [] }: SmallMetadata, by: number): void {
    count(this.resources, resource, by);
    for (const finalizer of finalizers) count(this.finalizers, finalizer, by);
  }
}

function needsDelete(metadata: SmallMetadata): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers } = metadata;
  // A crash between a pod's mark and its removal leaves it marked, with nothing to wait for.
  const waits = Boolean(deletionGracePeriodSeconds || (finalizers?.length && !propagationOf(metadata)));
  return !deletionTimestamp || !waits;
}

function count(counts: Map<string, number>, key: string, by: number): void {
  const sum = (counts.get(key) ?? 0) + by;
  if (sum === 0) counts.delete(key);
  else counts.set(key, sum);
}

/** The resources that have had an object in a namespace. The catalog would miss one that serves no version. */
export function trackNamespacedResources(store: Store): ReadonlySet<ResourceId> {
  const resources = new Set<ResourceId>();
  store.followAll(({ resource, namespace, name, deleted }) => {
    if (namespace !== "") resources.add(resource);
    else if (resource === CRDS && deleted && !hasObjects(store, name)) resources.delete(name);
  });
  return resources;
}

export function hasObjects(store: Store, resource: ResourceId): boolean {
  const [first] = store.keysOf(resource);
  return first !== undefined;
}
