// The lock for leader election, on an etcd lease.
import { SECOND } from "../../base/clock.ts";
import type { EtcdClient } from "./client.ts";
import type { KeyLayout } from "./layout.ts";

/** The key `lease`, which names one replica until that gives it up or has not renewed it for `duration`. */
export class Lease {
  readonly identity: string;
  readonly duration: number;
  readonly #client: EtcdClient;
  readonly #key: string;
  /** The id of the etcd lease to which this replica has attached the key, or has tried to. */
  #id: string | undefined;
  #listener: (() => void) | undefined;
  #watching = false;

  /** No two processes may have the same identity, and it has no space. */
  constructor({ client, layout }: { client: EtcdClient; layout: KeyLayout }, identity: string, duration: number) {
    this.identity = identity;
    this.duration = duration;
    this.#client = client;
    this.#key = layout.lease;
  }

  /**
   * Takes or renews the lease if it can, and resolves to its holder, if one is known. When that is this replica, the
   * lease lasts for at least `duration` from the call. Calls must not overlap.
   */
  async claim(): Promise<string | undefined> {
    const { entries, revision } = await this.#client.range({ from: this.#key });
    this.#watchFrom(revision + 1);
    if (!entries[0]) return (await this.#take()) ? this.identity : undefined;
    const [holder, id] = String(entries[0].value).split(" ");
    if (holder === this.identity) return id === this.#id && (await this.#renew()) ? holder : undefined;
    this.#id = undefined;
    return holder;
  }

  async release(): Promise<void> {
    if (this.#id !== undefined) await this.#client.revokeLease(this.#id);
    this.#id = undefined;
  }

  /** The listener hears of changes of the key, but may miss some: it only spares the wait for the next claim. */
  watch(listener: () => void): () => void {
    this.#listener = listener;
    return () => {
      this.#listener = undefined;
    };
  }

  /** The id is kept before the transaction is sent, since one that fails may have been carried out. */
  async #take(): Promise<boolean> {
    if (!(await this.#renew())) this.#id = await this.#client.grantLease(Math.ceil(this.duration / SECOND));
    const { succeeded } = await this.#client.txn({
      conditions: [{ from: this.#key, revision: 0 }],
      operations: [{ put: this.#key, value: `${this.identity} ${this.#id}`, lease: this.#id }],
    });
    return succeeded;
  }

  async #renew(): Promise<boolean> {
    return this.#id !== undefined && this.#client.renewLease(this.#id);
  }

  #watchFrom(revision: number): void {
    if (this.#watching) return;
    this.#watching = true;
    const changed = (events: readonly unknown[]): void => void (events.length > 0 && this.#listener?.());
    this.#client.watch({ from: this.#key }, revision, changed).catch(() => {
      this.#watching = false;
    });
  }
}
