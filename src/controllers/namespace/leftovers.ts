// An object can outlast its namespace: its create was admitted just before the end, or somebody removed the
// namespace's finalizer. A later namespace of that name must not inherit it, least of all a RoleBinding.

import type { AdmissionPlugin, AdmissionRequest } from "../../admission/plugin.ts";
import type { Awaitable } from "../../base/async.ts";
import type { ResourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { Change } from "../../store/cluster.ts";
import { keyOf, parseKey } from "../../store/encoding.ts";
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
  /** The uid under each key, so that a new namespace neither saves a leftover nor loses an object of its own. */
  readonly #pendingRemovals = new Map<string, string | undefined>();
  readonly #reported = new Set<string>();

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#resources = trackNamespacedResources(context.store);
    this.#queue = context.anyReplica.queue((key) => this.#remove(key));
    context.store.followAll((change) => this.#onChange(change));
  }

  /** The create of a namespace waits until nothing is left under its name. */
  validate({ resource, operation, name, dryRun }: AdmissionRequest): Awaitable<void> {
    if (resource !== NAMESPACES || operation !== "CREATE" || dryRun || !this.#isMissing(name)) return;
    return Promise.all(this.#markAllForRemoval(name).map((key) => this.#remove(key))).then(() => {});
  }

  #onChange(change: Change): void {
    const { resource, namespace, name } = change;
    if (resource === NAMESPACES && !change.after) this.#markAllForRemoval(name);
    if (namespace === "" || !this.#isMissing(namespace) || !change.after) return;
    if (this.#queue.isRunning) this.#markForRemoval(keyOf(resource, namespace, name), change.after.metadata.uid);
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

  #markAllForRemoval(namespace: string): string[] {
    return [...this.#resources].flatMap((resource) =>
      Array.from(this.#context.store.list(resource, namespace), ({ metadata: { name = "", uid } }) =>
        this.#markForRemoval(keyOf(resource, namespace, name), uid),
      ),
    );
  }

  #markForRemoval(key: string, uid: string | undefined): string {
    this.#pendingRemovals.set(key, uid);
    this.#queue.add(key);
    return key;
  }

  async #remove(key: string): Promise<void> {
    const { store } = this.#context;
    const where = parseKey(key);
    while (this.#pendingRemovals.has(key)) {
      const metadata = store.get(where.resource, where.namespace, where.name)?.metadata;
      if (!metadata || metadata.uid !== this.#pendingRemovals.get(key)) this.#pendingRemovals.delete(key);
      else await store.commit(where, Number(metadata.resourceVersion), undefined);
    }
  }
}
