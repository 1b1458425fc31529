// Lists and watches etcd into the local copy.
// Upstream: k8s.io/client-go/tools/cache/reflector.go.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { EtcdClient } from "./client.ts";
import { DivergedError, LocalCopy } from "./copy.ts";
import { isCompacted, isFutureRevision } from "./errors.ts";
import { type Format, type KeyLayout, readFormat } from "./layout.ts";
import type { KeyValue } from "./messages.ts";

const RETRY_INTERVAL_MS = 100;
const WATCH_LAG_TIMEOUT_MS = 3 * SECOND;

/** Keeps a copy in step with etcd, through lost connections and compactions. */
export class Reflector {
  readonly copy: LocalCopy;
  readonly #client: EtcdClient;
  readonly #layout: KeyLayout;
  readonly #format: Format;
  readonly #log: Log;
  readonly #waiters = new Set<() => void>();
  #ended: Error | undefined;
  #reloading = false;
  #lastReconnect = Number.NEGATIVE_INFINITY;

  constructor(client: EtcdClient, layout: KeyLayout, format: Format, log: Log) {
    this.copy = new LocalCopy(layout, format.offset);
    this.#client = client;
    this.#layout = layout;
    this.#format = format;
    this.#log = log;
  }

  async start(): Promise<void> {
    await this.#reload();
    void this.#follow();
  }

  /** Resolves once the copy has all that etcd had at some moment after the call. */
  async confirm(): Promise<void> {
    const known = this.copy.head?.revision ?? 0;
    const [head] = (await this.#client.range({ from: this.#layout.head })).entries;
    if (!head || head.revision < known) throw this.#end(new DivergedError("its revisions have fallen"));
    await this.reach(head.revision);
    const own = this.copy.head;
    if (!own || (own.revision <= head.revision && !isSame(own, head)))
      throw this.#end(new DivergedError("its history was rewritten"));
  }

  /** Resolves once the copy is at this revision of etcd, which changed a key under the prefix. */
  reach(revision: number): Promise<void> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const check = (): void => {
        if (!this.#ended && this.copy.position < revision) return;
        this.#waiters.delete(check);
        clearTimeout(timer);
        if (this.#ended) reject(this.#ended);
        else resolve();
      };
      this.#waiters.add(check);
      check();
      if (!this.#waiters.has(check)) return;
      const { position } = this.copy;
      timer = setTimeout(() => {
        this.#waiters.delete(check);
        reject(new Error("the watch on etcd lags behind"));
        this.#reconnectIfStalled(position);
      }, WATCH_LAG_TIMEOUT_MS);
    });
  }

  stop(): void {
    this.#end(new Error("the store is closed"));
  }

  /** Many callers time out together, and one new connection is enough for all of them. */
  #reconnectIfStalled(position: number): void {
    if (
      this.#reloading ||
      position !== this.copy.position ||
      performance.now() - this.#lastReconnect < WATCH_LAG_TIMEOUT_MS
    )
      return;
    this.#lastReconnect = performance.now();
    this.#client.moveOn();
  }

  async #follow(): Promise<void> {
    while (!this.#ended) {
      try {
        await this.#resume();
        if (this.#ended) return;
        await this.#client.watch(this.#layout.all, this.copy.position + 1, (events) => this.#receive(events));
      } catch (thrown) {
        if (thrown instanceof DivergedError) this.#end(thrown);
        else await sleep(RETRY_INTERVAL_MS, undefined, { ref: !this.#ended });
      }
    }
  }

  #receive(events: readonly KeyValue[]): void {
    try {
      if (!this.#ended) this.copy.apply(events);
    } catch (thrown) {
      this.#end(new DivergedError(messageOf(thrown)));
    }
    this.#wake();
  }

  /** An etcd restored from a snapshot reuses revisions, which a resumed watch would skip. The head key reveals that. */
  async #resume(): Promise<void> {
    try {
      const [head] = (await this.#client.range({ from: this.#layout.head, revision: this.copy.position })).entries;
      if (!isSame(head, this.copy.head)) throw new DivergedError("its history was rewritten");
    } catch (thrown) {
      if (isFutureRevision(thrown)) throw new DivergedError("its revisions have fallen");
      if (!isCompacted(thrown)) throw thrown;
      this.#log.warn("etcd has compacted changes that this replica missed; reading everything again");
      await this.#reload();
    }
  }

  async #reload(): Promise<void> {
    this.#reloading = true;
    try {
      const { revision } = await this.#client.range({ from: this.#layout.head });
      const format = await readFormat(this.#client, this.#layout, revision);
      if (format?.id !== this.#format.id) throw new DivergedError("its data was removed or replaced");
      const all: KeyValue[] = [];
      for await (const page of this.#client.pages(this.#layout.all, revision)) all.push(...page);
      if (!this.#ended) this.copy.replace(all, revision);
      this.#wake();
    } finally {
      this.#reloading = false;
    }
  }

  #end(cause: Error): Error {
    if (!this.#ended && cause instanceof DivergedError) {
      const fields = { cause: cause.message };
      this.#log.error("etcd no longer holds what this replica has read; refusing all requests until a restart", fields);
    }
    this.#ended ??= cause;
    this.#wake();
    return this.#ended;
  }

  #wake(): void {
    for (const check of this.#waiters) check();
  }
}

function isSame(a: KeyValue | undefined, b: KeyValue | undefined): boolean {
  return a?.revision === b?.revision && String(a?.value) === String(b?.value);
}
