// Reads from the local copy of etcd, and writes through to etcd.
import { SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Commit, Progress, Write } from "../backend.ts";
import type { EtcdClient } from "./client.ts";
import type { StoredValue } from "./copy.ts";
import { writeFailure } from "./errors.ts";
import { ensureFormat, type Format, type KeyLayout } from "./layout.ts";
import { ReadBarrier } from "./read-barrier.ts";
import { Reflector } from "./reflector.ts";
import { Writer } from "./writer.ts";

const AUDIT_INTERVAL_MS = 5 * SECOND;

/** This replica's copy of `data/` in etcd. Keys are relative to that folder, and revisions are the store's. */
export class EtcdMirror {
  readonly client: EtcdClient;
  readonly layout: KeyLayout;
  readonly #offset: number;
  readonly #reflector: Reflector;
  readonly #readBarrier: ReadBarrier;
  readonly #writer: Writer;
  readonly #log: Log;
  readonly #requirements: (() => void)[] = [];
  #nextAudit: NodeJS.Timeout | undefined;

  /** The mirror closes the client with itself. */
  static async open(client: EtcdClient, layout: KeyLayout, log: Log): Promise<EtcdMirror> {
    const format = await ensureFormat(client, layout);
    const reflector = new Reflector(client, layout, format, log);
    await reflector.start();
    const mirror = new EtcdMirror(client, layout, format, reflector, log);
    try {
      if (!(await mirror.#writer.prepare())) log.warn("etcd has used up its space quota, and takes only deletes");
    } catch (thrown) {
      mirror.close();
      throw thrown;
    }
    return mirror;
  }

  private constructor(client: EtcdClient, layout: KeyLayout, format: Format, reflector: Reflector, log: Log) {
    this.client = client;
    this.layout = layout;
    this.#offset = format.offset;
    this.#reflector = reflector;
    this.#readBarrier = new ReadBarrier(() => reflector.confirm(), log);
    this.#writer = new Writer(client, layout, format, reflector);
    this.#log = log;
    // A request that meets the same trouble reports it.
    const audit = (): Promise<unknown> =>
      this.audit()
        .catch(() => {})
        .then(() => this.#nextAudit?.refresh());
    this.#nextAudit = setTimeout(audit, AUDIT_INTERVAL_MS).unref();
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
  async write({ key, expected, value, fence }: Write): Promise<number | undefined> {
    // A full etcd compares nothing, and a revision at the offset would become 0 there, which means "absent".
    const isExpected = (): boolean => (this.get(key)?.revision ?? 0) === expected;
    if (!isExpected() && !(await this.catchUp().then(isExpected))) return undefined;
    try {
      const swap = { from: this.layout.data + key, revision: expected && expected - this.#offset, value };
      const { succeeded, revision } = await this.#writer.swap({ ...swap, fence: fence && fence - this.#offset });
      if (succeeded) return await this.#reflector.reach(revision).then(() => revision + this.#offset);
    } catch (thrown) {
      this.#log.warn("a write to etcd failed", { key, error: messageOf(thrown) });
      throw writeFailure(thrown);
    }
    return void (await this.catchUp());
  }

  /** As `Backend.catchUp`, for the writes of all replicas. Throws a 503 if it cannot. */
  async catchUp(upTo?: number): Promise<void> {
    const isThere = upTo !== undefined && this.#reflector.hasAllUpTo(upTo);
    if (!isThere || this.#readBarrier.isStale) await this.#readBarrier.catchUp();
    for (const check of this.#requirements) check();
  }

  /** Finds a change by hand whose event was lost, and makes the head again once a full etcd has space. */
  async audit(): Promise<void> {
    await this.#reflector.confirm(true);
    await this.#writer.prepare();
  }

  /** Makes `catchUp` fail while `check` throws, for a follower that could not apply a change. */
  require(check: () => void): void {
    this.#requirements.push(check);
  }

  close(): void {
    clearTimeout(this.#nextAudit);
    this.#nextAudit = undefined;
    this.#readBarrier.stop();
    this.#reflector.stop();
    this.client.close();
  }
}
