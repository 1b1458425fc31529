import { RbacAuthorizer } from "../authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Clock } from "../model/clock.ts";
import { defaultPolicy } from "../model/default-policy.ts";
import type { Log } from "../model/log.ts";
import { MemoryCluster } from "../model/memory-cluster.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountUsername, type UserInfo } from "../model/users.ts";
import type { Registry } from "../registry/call.ts";
import type { Catalog } from "../registry/catalog.ts";
import { LocalClient } from "../registry/local-client.ts";
import type { Store } from "../store/store.ts";
import { WorkQueue, type WorkQueueOptions } from "./work-queue.ts";

/** What a controller is built from. It subscribes to the store's feed before the store starts. */
export interface ControllerContext {
  readonly store: Store;
  readonly catalog: Catalog;
  readonly clock: Clock;
  readonly log: Log;
  readonly client: LocalClient;
  queue(reconcile: WorkQueueOptions["reconcile"]): WorkQueue;
}

/** The work that follows the feed. */
export class Controllers {
  readonly #registry: Registry;
  readonly #log: Log;
  readonly #queues: WorkQueue[] = [];
  readonly #builtInRules = defaultPolicyAuthorizer();

  constructor(registry: Registry, log: Log) {
    this.#registry = registry;
    this.#log = log;
  }

  /** The controller writes as this account of kube-system, and may do only what the default roles give that account. */
  contextFor(account: string): ControllerContext {
    const user = {
      username: serviceAccountUsername("kube-system", account),
      groups: [...serviceAccountGroups("kube-system"), AUTHENTICATED],
    };
    return this.contextAs(user, account);
  }

  /** The same for any user that the default bindings name. */
  contextAs(user: UserInfo, controller: string): ControllerContext {
    const client = new LocalClient(this.#registry, {
      user,
      authorizer: this.#builtInRules,
      fieldManager: "kube-controller-manager",
      log: this.#log,
    });
    return this.contextWith(client, controller);
  }

  /** For work that upstream does inside the API server, under no account. `controller` names it in the log. */
  contextWith(client: LocalClient, controller: string): ControllerContext {
    const { store, catalog, clock } = this.#registry;
    const log = this.#log;
    const queue: ControllerContext["queue"] = (reconcile) => {
      const made = new WorkQueue({ controller, clock, log, reconcile });
      this.#queues.push(made);
      return made;
    };
    return { store, catalog, clock, log, client, queue };
  }

  start(): void {
    for (const queue of this.#queues) queue.start();
  }

  /** Resolves when every controller has done all that it can do now. */
  async idle(): Promise<void> {
    while (!this.#queues.every((queue) => queue.isIdle)) await Promise.all(this.#queues.map((queue) => queue.idle()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.stop()));
  }
}

/** Not the configured chain, which may have no RBAC, and not the stored roles, which an administrator can edit. */
function defaultPolicyAuthorizer(): RbacAuthorizer {
  const cluster = new MemoryCluster();
  const index = new RbacIndex(cluster);
  for (const { resource, object } of defaultPolicy()) cluster.put(resource, object);
  return new RbacAuthorizer(index);
}
