// Runs the controllers' work queues, and gives each controller its client and identity.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/app/controllermanager.go.
import { RbacAuthorizer } from "../authz/rbac/rbac-authorizer.ts";
import type { Clock } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import { AUTHENTICATED, serviceAccountGroups, serviceAccountUsername, type UserInfo } from "../model/users.ts";
import type { Catalog } from "../registry/catalog.ts";
import { LocalClient } from "../registry/local-client.ts";
import type { Registry } from "../registry/request-context.ts";
import type { Change } from "../store/cluster.ts";
import type { Store } from "../store/store.ts";
import { NOT_LEADING, WorkQueue, type WorkQueueOptions } from "./queue/work-queue.ts";
import { defaultPolicyIndex } from "./rbac/default-policy.ts";

type Reconcile = WorkQueueOptions["reconcile"];

/** The right of one replica among several to run the controllers. */
export interface Leadership {
  readonly isHeld: boolean;
  onAcquired(listener: () => void): void;
}

interface Writer {
  readonly client: LocalClient;
  /** What a feed listener adds to it counts against the author of that change. */
  queue(reconcile: Reconcile): WorkQueue;
}

/**
 * What a controller is built from. It subscribes to the store's feed before the store starts. Every replica works its
 * queues and so has every timer, but without the lease a write of `client` parks its key.
 */
export interface ControllerContext extends Writer {
  readonly store: Store;
  readonly catalog: Catalog;
  readonly clock: Clock;
  readonly log: Log;
  /** On a standby, throws to park the key. Call it before signing, writing to the store directly, or costly work. */
  requireLease(): void;
  /** Writes without the lease, for facts that only this replica knows. */
  readonly anyReplica: Writer;
}

/** All controllers of one server. They react to the store's change feed. */
export class Controllers {
  readonly #registry: Registry;
  readonly #log: Log;
  readonly #lease: Leadership | undefined;
  readonly #queues: WorkQueue[] = [];
  /** Authorizes controllers by the built-in roles: the configured chain may lack RBAC, and stored roles can be edited. */
  readonly #builtInRules = new RbacAuthorizer(defaultPolicyIndex());

  /** Without a lease, this server is the only one on its store. */
  constructor(registry: Registry, log: Log, lease?: Leadership) {
    this.#registry = registry;
    this.#log = log;
    this.#lease = lease;
    lease?.onAcquired(() => {
      for (const queue of this.#queues) queue.resume();
    });
  }

  get isReplicated(): boolean {
    return this.#lease !== undefined;
  }

  get leads(): boolean {
    return this.#lease?.isHeld ?? true;
  }

  /** The controller writes as this ServiceAccount of kube-system, and may do only what the default roles grant it. */
  contextFor(serviceAccount: string): ControllerContext {
    const user = {
      username: serviceAccountUsername("kube-system", serviceAccount),
      groups: [...serviceAccountGroups("kube-system"), AUTHENTICATED],
    };
    return this.contextAs(user, serviceAccount);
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

  /** For work that upstream does inside the API server, under no ServiceAccount. `controller` names it in the log. */
  contextWith(client: LocalClient, controller: string): ControllerContext {
    const { store, catalog, clock } = this.#registry;
    const requireLease = (): void => {
      if (!this.leads) throw NOT_LEADING;
    };
    return {
      store,
      catalog,
      clock,
      log: this.#log,
      requireLease,
      client: this.#lease ? client.guardedBy(requireLease) : client,
      queue: (reconcile) => this.#queue(controller, reconcile, () => this.leads),
      anyReplica: { client, queue: (reconcile) => this.#queue(controller, reconcile, () => true) },
    };
  }

  start(): void {
    for (const queue of this.#queues) queue.start();
  }

  /** Resolves when every controller has done all that it can do now. */
  async idle(): Promise<void> {
    while (!this.#queues.every((queue) => queue.isIdle)) await Promise.all(this.#queues.map((queue) => queue.idle()));
  }

  /** Like `idle`, but also waits for the work left to the leader. A leader with other flags may never do that work. */
  async done(): Promise<void> {
    while (!this.#queues.every((queue) => queue.isDone)) await Promise.all(this.#queues.map((queue) => queue.done()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.stop()));
  }

  #queue(controller: string, work: Reconcile, mayWrite: () => boolean): WorkQueue {
    const onCurrentView: Reconcile = async (key, cause) => {
      if (mayWrite()) await this.#catchUp();
      // Many keys end their wait at once.
      if (sliceIsOver()) await nextSlice(cause);
      await work(key, cause);
    };
    const reconcile = this.#lease ? onCurrentView : work;
    const { store, clock } = this.#registry;
    const causeNow = (): string | undefined => store.changeInFeed && causeOf(store.changeInFeed);
    const queue = new WorkQueue({ controller, clock, log: this.#log, reconcile, causeNow });
    this.#queues.push(queue);
    return queue;
  }

  async #catchUp(): Promise<void> {
    try {
      await this.#registry.store.catchUp();
    } catch {
      throw NOT_LEADING;
    }
  }
}

/** At the start and on another replica the author is unknown, and the namespace stands in. */
function causeOf({ author, namespace }: Change): string | undefined {
  return author ?? (namespace === "" ? undefined : `namespace/${namespace}`);
}
