// Tracks which objects are in a namespace, for deleting them.
import type { KubeObject, ObjectMeta, ResourceId } from "../../model/objects.ts";
import type { Store } from "../../store/store.ts";
import { propagationOf } from "../gc/owner-index.ts";

/** What is left in one terminating namespace, kept up to date so that no change makes it be read again. */
export class NamespaceContents {
  /** How many objects each resource has, and how many carry each finalizer. No count is 0. */
  readonly resources = new Map<ResourceId, number>();
  readonly finalizers = new Map<string, number>();
  readonly #toDelete = new Map<ResourceId, Set<string>>();

  add(resource: ResourceId, { metadata }: KubeObject): void {
    this.#count(resource, metadata, 1);
    if (!needsDelete(metadata)) return;
    this.#toDelete.set(resource, (this.#toDelete.get(resource) ?? new Set<string>()).add(metadata.name ?? ""));
  }

  remove(resource: ResourceId, { metadata }: KubeObject): void {
    this.#count(resource, metadata, -1);
    this.#toDelete.get(resource)?.delete(metadata.name ?? "");
  }

  /** The names of the objects on which a delete would have an effect. */
  toDelete(resource: ResourceId): string[] {
    return [...(this.#toDelete.get(resource) ?? [])];
  }

  #count(resource: ResourceId, { finalizers = [] }: ObjectMeta, by: number): void {
    count(this.resources, resource, by);
    for (const finalizer of finalizers) count(this.finalizers, finalizer, by);
  }
}

function needsDelete(metadata: ObjectMeta): boolean {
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
  store.followAll(({ resource, namespace }) => {
    if (namespace !== "") resources.add(resource);
  });
  return resources;
}
