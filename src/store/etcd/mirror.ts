// Reads from the local copy of etcd, and writes through to etcd.
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Commit, Progress, Write } from "../backend.ts";
import type { EtcdClient } from "./client.ts";
import type { StoredValue } from "./copy.ts";
import { writeFailure } from "./errors.ts";
import { ensureFormat, type KeyLayout, moveHead } from "./layout.ts";
import type { Operation } from "./messages.ts";
import { ReadBarrier } from "./read-barrier.ts";
import { Reflector } from "./reflector.ts";

/** This replica's copy of `data/` in etcd. Keys are relative to that folder, and revisions are the store's. */
export class EtcdMirror {
  readonly client: EtcdClient;
  readonly layout: KeyLayout;
  readonly #offset: number;
  readonly #reflector: Reflector;
  readonly #readBarrier: ReadBarrier;
  readonly #log: Log;
  readonly #requirements: (() => void)[] = [];

  /** The mirror closes the client with itself. */
  static async open(client: EtcdClient, layout: KeyLayout, log: Log): Promise<EtcdMirror> {
    const format = await ensureFormat(client, layout);
    const reflector = new Reflector(client, layout, format, log);
    await reflector.start();
    return new EtcdMirror(client, layout, format.offset, reflector, log);
  }

  private constructor(client: EtcdClient, layout: KeyLayout, offset: number, reflector: Reflector, log: Log) {
    this.client = client;
    this.layout = layout;
    this.#offset = offset;
    this.#reflector = reflector;
    this.#readBarrier = new ReadBarrier(() => reflector.confirm(), log);
    this.#log = log;
  }

  get revision(): number {
    return this.#reflector.copy.revision;
  }

  get(key: string): StoredValue | undefined {
    return this.#reflector.copy.entries.get(key);
  }

  /** The keys are given without the folder. */
  *entriesIn(folder: string): Iterable<[string, StoredValue]> {
    for (const [key, entry] of this.#reflector.copy.entries) {
      if (key.startsWith(folder)) yield [key.slice(folder.length), entry];
    }
  }

  /** The listener gets each later commit in the folder, its key without the folder, before anybody hears of it. */
  follow(folder: string, listener: (commit: Commit) => void): void {
    this.#reflector.copy.follow(folder, listener);
  }

  followProgress(progress: Progress): void {
    this.#reflector.copy.followProgress(progress);
  }

  /** As `Backend.commit`. After a 504 the write may have been stored. */
  async write({ key, expected, value }: Write): Promise<number | undefined> {
    const from = this.layout.data + key;
    const operation: Operation = value ? { put: from, value } : { delete: { from } };
    // A revision at or below the offset was never written to this etcd, and must not become 0, which means "absent".
    if (expected !== 0 && !(expected > this.#offset)) return void (await this.catchUp());
    const conditions = [{ from, revision: expected && expected - this.#offset }];
    try {
      const { succeeded, revision } = await this.client.txn({
        conditions,
        operations: [operation, moveHead(this.layout)],
      });
      if (succeeded) return await this.#reflector.reach(revision).then(() => revision + this.#offset);
    } catch (thrown) {
      this.#log.warn("a write to etcd failed", { key, error: messageOf(thrown) });
      throw writeFailure(thrown);
    }
    return void (await this.catchUp());
  }

  /** Resolves once the mirror has every write that any replica had acknowledged before the call, or throws a 503. */
  async catchUp(): Promise<void> {
    await this.#readBarrier.catchUp();
    for (const check of this.#requirements) check();
  }

  /** Makes `catchUp` fail while `check` throws, for a follower that could not apply a change. */
  require(check: () => void): void {
    this.#requirements.push(check);
  }

  close(): void {
    this.#readBarrier.stop();
    this.#reflector.stop();
    this.client.close();
  }
}
