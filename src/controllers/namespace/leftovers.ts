// An object can outlast its namespace: its create was admitted just before the end, or somebody removed the
// namespace's finalizer. A later namespace of that name must not inherit it, least of all a RoleBinding.

import type { AdmissionPlugin, AdmissionRequest } from "../../admission/plugin.ts";
import type { Awaitable } from "../../base/async.ts";
import type { ResourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { entriesOf, removeUnchanged } from "../../store/batches.ts";
import type { StoredChange } from "../../store/stored-change.ts";
import type { ControllerContext } from "../controllers.ts";
import type { WorkQueue } from "../queue/work-queue.ts";
import { trackNamespacedResources } from "./contents.ts";

/**
 * Removes leftovers from the store itself, finalizers or not: nobody can update an object whose namespace is missing.
 * Every replica does so, because the one that makes the namespace again may be the only one to have seen them.
 * It must be the last step of admission, and must not run where objects are allowed to lack a namespace.
 */
export class NamespaceLeftovers implements AdmissionPlugin {
  readonly #context: ControllerContext;
  readonly #resources: ReadonlySet<ResourceId>;
  readonly #queue: WorkQueue;
  /**
   * The keys to remove, by namespace. A key leaves with its object, so a new namespace neither saves a leftover nor
   * loses an object of its own.
   */
  readonly #pendingRemovals = new Map<string, Set<string>>();
  readonly #reported = new Set<string>();

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#resources = trackNamespacedResources(context.store);
    this.#queue = context.anyReplica.queue((namespace, cause) => this.#remove(namespace, cause));
    context.store.followAll((change) => this.#onChange(change));
  }

  /** The create of a namespace waits until nothing is left under its name. */
  validate({ resource, operation, name, dryRun }: AdmissionRequest): Awaitable<void> {
    if (resource !== NAMESPACES || operation !== "CREATE" || dryRun || !this.#isMissing(name)) return;
    this.#markAllForRemoval(name);
    return this.#pendingRemovals.has(name) ? this.#remove(name, `namespace/${name}`) : undefined;
  }

  #onChange(change: StoredChange): void {
    const { resource, namespace, name, key, deleted } = change;
    if (resource === NAMESPACES && deleted) this.#markAllForRemoval(name);
    const pending = this.#pendingRemovals.get(namespace);
    if (pending?.has(key) && (deleted || change.beforeMetadata?.uid !== change.afterMetadata?.uid)) pending.delete(key);
    if (namespace === "" || !this.#isMissing(namespace) || deleted) return;
    if (this.#queue.isRunning) this.#markForRemoval(namespace, [key]);
    else this.#report(namespace);
  }

  /** Objects found at start-up may have been stored on purpose, with NamespaceLifecycle disabled. */
  #report(namespace: string): void {
    if (this.#reported.has(namespace)) return;
    this.#reported.add(namespace);
    this.#context.log.warn("a missing namespace has objects; creating it will remove them", { namespace });
  }

  #isMissing(namespace: string): boolean {
    return !this.#context.store.has(NAMESPACES, "", namespace);
  }

  #markAllForRemoval(namespace: string): void {
    for (const resource of this.#resources) {
      const keys = Array.from(this.#context.store.keysOf(resource, namespace), ([key]) => key);
      if (keys.length > 0) this.#markForRemoval(namespace, keys);
    }
  }

  #markForRemoval(namespace: string, keys: readonly string[]): void {
    const pending = this.#pendingRemovals.get(namespace) ?? new Set<string>();
    for (const key of keys) pending.add(key);
    this.#pendingRemovals.set(namespace, pending);
    this.#queue.add(namespace);
  }

  async #remove(namespace: string, cause: string): Promise<void> {
    const { store } = this.#context;
    for (let pending = this.#pendingRemovals.get(namespace); pending; pending = this.#pendingRemovals.get(namespace)) {
      for (const key of pending) if (store.revisionOf(key) === undefined) pending.delete(key);
      if (pending.size === 0) this.#pendingRemovals.delete(namespace);
      else await removeUnchanged(store, entriesOf(store, pending), cause);
    }
  }
}
