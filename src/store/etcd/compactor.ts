// etcd keeps every revision until somebody compacts it.
import { type Clock, every } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { EtcdClient } from "./client.ts";
import { isCompacted } from "./errors.ts";
import type { Layout } from "./layout.ts";

/**
 * A replica that finds the mark as it left it an interval ago moves it, and compacts up to its old place. So one
 * replica does the work, and at least an interval of history stays.
 */
export class Compactor {
  readonly #client: EtcdClient;
  readonly #mark: string;
  #seen = 0;

  constructor(client: EtcdClient, layout: Layout) {
    this.#client = client;
    this.#mark = layout.compaction;
  }

  /** Returns the function that stops it. */
  start(interval: number, clock: Clock, log: Log): () => void {
    const failed = (thrown: unknown): void => log.warn("etcd could not be compacted", { error: messageOf(thrown) });
    return every(clock, interval, () => void this.round().catch(failed));
  }

  async round(): Promise<void> {
    const marked = (await this.#client.range({ from: this.#mark })).entries[0]?.revision ?? 0;
    const due = marked === this.#seen;
    this.#seen = marked;
    if (!due) return;
    // Before the mark moves, since an etcd that is full takes no write.
    if (marked > 0) await this.#compact(marked);
    const conditions = [{ from: this.#mark, revision: marked }];
    const { succeeded, revision } = await this.#client.txn({
      conditions,
      operations: [{ put: this.#mark, value: "" }],
    });
    if (succeeded) this.#seen = revision;
  }

  async #compact(revision: number): Promise<void> {
    try {
      await this.#client.compact(revision);
    } catch (thrown) {
      if (!isCompacted(thrown)) throw thrown;
    }
  }
}
