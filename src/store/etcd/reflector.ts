// Lists and watches etcd into the local copy.
// Upstream: k8s.io/client-go/tools/cache/reflector.go.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { EtcdClient } from "./client.ts";
import { GapError } from "./continuity.ts";
import { DivergedError, LocalCopy } from "./copy.ts";
import { isCompacted } from "./errors.ts";
import { type Format, type KeyLayout, readFormat } from "./layout.ts";
import type { KeyValue } from "./messages.ts";
import { Prover } from "./prover.ts";

const RETRY_INTERVAL_MS = 100;
const WATCH_LAG_TIMEOUT_MS = 3 * SECOND;
/** A proof may find a gap, which is then closed, or lose its revision to a compaction. */
const PROOF_ATTEMPTS = 3;

/** Keeps a copy in step with etcd, through lost connections, compactions and events that never come. */
export class Reflector {
  readonly copy: LocalCopy;
  readonly #client: EtcdClient;
  readonly #layout: KeyLayout;
  readonly #format: Format;
  readonly #log: Log;
  readonly #prover: Prover;
  readonly #waiters = new Set<() => void>();
  #watch = new AbortController();
  #ended: Error | undefined;
  /** From when a gap is found until everything has been read again. */
  #hasGap = false;
  #isReloading = false;
  #lastReconnect = Number.NEGATIVE_INFINITY;

  constructor(client: EtcdClient, layout: KeyLayout, format: Format, log: Log) {
    this.copy = new LocalCopy(layout, format);
    this.#client = client;
    this.#layout = layout;
    this.#format = format;
    this.#log = log;
    this.#prover = new Prover(client, layout, this.copy, this);
  }

  /** Whether the copy is already proven to have every change up to this revision of the store. */
  hasAllUpTo(revision: number): boolean {
    const { copy } = this;
    if (this.#ended || this.#hasGap || copy.isInDoubt) return false;
    return revision <= (copy.head.value ? copy.revision : this.#prover.countedAt + this.#format.offset);
  }

  async start(): Promise<void> {
    await this.#reload();
    void this.#follow();
  }

  /** Resolves once the copy is proven to have all that etcd had at some moment after the call. */
  async confirm(isThorough = false): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await this.#prover.prove(isThorough);
        // Another proof may have found a gap meanwhile.
        if (this.#hasGap || this.#ended) await this.reach(0);
        return;
      } catch (thrown) {
        if (thrown instanceof DivergedError) throw this.#end(thrown);
        if (thrown instanceof GapError) this.#foundGap(thrown);
        else if (!isCompacted(thrown)) throw thrown;
        if (attempt === PROOF_ATTEMPTS) throw thrown;
        await this.reach(0);
      }
    }
  }

  /** Resolves once the copy is at this revision of etcd, which changed a key under the prefix. */
  async reach(revision: number): Promise<void> {
    const { position } = this.copy;
    if (await this.until(() => this.copy.position >= revision)) return;
    this.#reconnectIfStalled(position);
    throw new Error("the watch on etcd lags behind");
  }

  /** No condition counts as met while the copy has a gap. */
  until(condition: () => boolean): Promise<boolean> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined;
      const check = (): void => {
        if (!this.#ended && (this.#hasGap || !condition())) return;
        this.#waiters.delete(check);
        clearTimeout(timer);
        if (this.#ended) reject(this.#ended);
        else resolve(true);
      };
      this.#waiters.add(check);
      check();
      if (!this.#waiters.has(check)) return;
      timer = setTimeout(() => {
        this.#waiters.delete(check);
        resolve(false);
      }, WATCH_LAG_TIMEOUT_MS);
    });
  }

  stop(): void {
    this.#end(new Error("the store is closed"));
  }

  /** Many callers time out together, and one new connection is enough for all of them. */
  #reconnectIfStalled(position: number): void {
    if (
      this.#isReloading ||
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
        if (this.#ended || this.#hasGap) continue;
        this.#watch = new AbortController();
        const receive = (events: readonly KeyValue[]): void => this.#receive(events);
        await this.#client.watch(this.#layout.all, this.copy.position + 1, receive, this.#watch.signal);
      } catch (thrown) {
        this.copy.doubt();
        if (thrown instanceof DivergedError) this.#end(thrown);
        else await sleep(RETRY_INTERVAL_MS, undefined, { ref: !this.#ended });
      }
    }
  }

  #receive(events: readonly KeyValue[]): void {
    try {
      if (!this.#ended) this.copy.apply(events);
    } catch (thrown) {
      if (thrown instanceof GapError) this.#foundGap(thrown);
      else this.#end(new DivergedError(messageOf(thrown)));
    }
    this.#wake();
  }

  #foundGap(cause: GapError): void {
    if (this.#hasGap) return;
    this.#hasGap = true;
    this.#log.warn("this replica has missed changes in etcd; reading everything again", { cause: cause.message });
    this.#watch.abort(cause);
  }

  async #resume(): Promise<void> {
    try {
      await this.#prover.proveSameHistory();
    } catch (thrown) {
      if (!(thrown instanceof GapError)) throw thrown;
      this.#foundGap(thrown);
    }
    if (this.#hasGap) await this.#reload();
  }

  async #reload(): Promise<void> {
    this.#isReloading = true;
    try {
      const { revision } = await this.#client.range({ from: this.#layout.head });
      const format = await readFormat(this.#client, this.#layout, revision);
      if (format?.id !== this.#format.id) throw new DivergedError("its data was removed or replaced");
      const all: KeyValue[] = [];
      for await (const page of this.#client.pages(this.#layout.all, revision)) all.push(...page);
      if (!this.#ended) this.copy.replace(all, revision);
      this.#hasGap = false;
      this.#wake();
    } finally {
      this.#isReloading = false;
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
