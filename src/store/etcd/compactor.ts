// etcd keeps every revision until somebody compacts it.
// Upstream: k8s.io/apiserver/pkg/storage/etcd3/compact.go.
import { type Clock, every } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { EtcdClient } from "./client.ts";
import { isCompacted } from "./errors.ts";
import type { KeyLayout } from "./layout.ts";

/**
 * A replica that finds the compaction key unchanged after an interval compacts up to that key's revision, and rewrites
 * the key. So one replica does the work, and at least an interval of history stays.
 */
export class Compactor {
  readonly #client: EtcdClient;
  readonly #compactionKey: string;
  #lastSeenRevision = 0;

  constructor(client: EtcdClient, layout: KeyLayout) {
    this.#client = client;
    this.#compactionKey = layout.compaction;
  }

  /** Returns the function that stops it. */
  start(interval: number, clock: Clock, log: Log): () => void {
    const failed = (thrown: unknown): void => log.warn("etcd could not be compacted", { error: messageOf(thrown) });
    return every(clock, interval, () => void this.round().catch(failed));
  }

  async round(): Promise<void> {
    const marked = (await this.#client.range({ from: this.#compactionKey })).entries[0]?.revision ?? 0;
    const due = marked === this.#lastSeenRevision;
    this.#lastSeenRevision = marked;
    if (!due) return;
    // Compaction comes before the key is rewritten, since a full etcd accepts no write.
    if (marked > 0) await this.#compact(marked);
    const conditions = [{ from: this.#compactionKey, revision: marked }];
    const { succeeded, revision } = await this.#client.txn({
      conditions,
      operations: [{ put: this.#compactionKey, value: "" }],
    });
    if (succeeded) this.#lastSeenRevision = revision;
  }

  async #compact(revision: number): Promise<void> {
    try {
      await this.#client.compact(revision);
    } catch (thrown) {
      if (!isCompacted(thrown)) throw thrown;
    }
  }
}
