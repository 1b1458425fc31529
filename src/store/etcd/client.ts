// The calls that the store makes to an etcd cluster.
import { SECOND } from "../../base/clock.ts";
import { isDefiniteError, isUnknownLease } from "./errors.ts";
import { Member } from "./member.ts";
import type { KeyRange, KeyValue, Outcome, RangeRequest, RangeResult, Transaction, WatchResponse } from "./messages.ts";
import { COMPACT, DELETE_RANGE, GRANT_LEASE, RANGE, RENEW_LEASE, REVOKE_LEASE, TXN, WATCH } from "./methods.ts";
import type { EtcdTls } from "./options.ts";

const KEY_TIMEOUT_MS = 2 * SECOND;
const PAGE_TIMEOUT_MS = 30 * SECOND;
const WRITE_TIMEOUT_MS = 8 * SECOND;
const PAGE_KEYS = 1000;

/** Talks to one member at a time, and goes on to the next when that one fails. Reads are linearizable. */
export class EtcdClient {
  readonly #servers: readonly string[];
  readonly #tls: EtcdTls | undefined;
  readonly #watches = new Set<() => void>();
  #turn = 0;
  #member: Member;
  #closed = false;

  constructor(servers: readonly string[], tls?: EtcdTls) {
    this.#servers = servers;
    this.#tls = tls;
    this.#member = this.#connect();
  }

  range(request: RangeRequest): Promise<RangeResult> {
    const timeout = (request.limit ?? 0) > 1 || request.countOnly ? PAGE_TIMEOUT_MS : KEY_TIMEOUT_MS;
    return this.#onAnyMember((member) => member.call(RANGE, request, timeout));
  }

  /** A whole range as it was at one revision, in order of key. */
  async *pages({ from, to }: KeyRange, revision: number, limit = PAGE_KEYS): AsyncIterable<KeyValue[]> {
    for (let next: string | undefined = from; next !== undefined; ) {
      const page: RangeResult = await this.range({ from: next, to, revision, limit });
      next = page.more ? `${page.entries.at(-1)?.key}\0` : undefined;
      yield page.entries;
    }
  }

  /** It is sent once. After a rejection it may have been carried out, or may yet be. */
  txn(transaction: Transaction): Promise<Outcome> {
    return this.#onMember((member) => member.call(TXN, transaction, WRITE_TIMEOUT_MS));
  }

  /** As `txn`, with no condition. It is the only change that etcd never refuses for lack of space. */
  delete(range: KeyRange): Promise<Outcome> {
    return this.#onMember((member) => member.call(DELETE_RANGE, range, WRITE_TIMEOUT_MS));
  }

  /** Gives the events from a revision on, whole revisions at a time. It ends only by rejecting, as when `signal` says. */
  watch(
    range: KeyRange,
    revision: number,
    onEvents: (events: KeyValue[]) => void,
    signal?: AbortSignal,
  ): Promise<never> {
    return new Promise((_, reject) => {
      const stream = this.#member.stream(WATCH);
      const end = (cause: unknown = new Error("the connection was given up")): void => {
        if (!this.#watches.delete(end)) return;
        stream.cancel();
        reject(cause);
      };
      const receive = ({ ended, events }: WatchResponse): void => {
        if (ended) end(new Error(`etcd ended the watch: ${ended}`));
        else if (this.#watches.has(end)) onEvents(events);
      };
      this.#watches.add(end);
      signal?.addEventListener("abort", () => end(signal.reason));
      stream.on("data", receive).on("error", end).on("end", end);
      stream.write({ ...range, revision });
    });
  }

  async compact(revision: number): Promise<void> {
    await this.#onMember((member) => member.call(COMPACT, revision, PAGE_TIMEOUT_MS));
  }

  /** Resolves to the lease's id. */
  async grantLease(seconds: number): Promise<string> {
    return (await this.#onAnyMember((member) => member.call(GRANT_LEASE, seconds, KEY_TIMEOUT_MS))).id;
  }

  /** Resolves to whether the lease still lived. A stream of one message each way is the same as a plain call. */
  async renewLease(id: string): Promise<boolean> {
    return (await this.#onAnyMember((member) => member.call(RENEW_LEASE, id, KEY_TIMEOUT_MS))).seconds > 0;
  }

  async revokeLease(id: string): Promise<void> {
    try {
      await this.#onMember((member) => member.call(REVOKE_LEASE, id, KEY_TIMEOUT_MS));
    } catch (thrown) {
      if (!isUnknownLease(thrown)) throw thrown;
    }
  }

  /** Ends the watches, and sends later calls to the next member over a new connection. */
  moveOn(): void {
    if (this.#closed) return;
    this.#disconnect();
    this.#member = this.#connect();
  }

  close(): void {
    if (!this.#closed) this.#disconnect();
    this.#closed = true;
  }

  #disconnect(): void {
    for (const end of this.#watches) end();
    this.#member.close();
  }

  #connect(): Member {
    return new Member(this.#servers[this.#turn++ % this.#servers.length] as string, this.#tls);
  }

  async #onMember<T>(call: (member: Member) => Promise<T>): Promise<T> {
    const member = this.#member;
    try {
      return await call(member);
    } catch (thrown) {
      if (member === this.#member && !isDefiniteError(thrown)) this.moveOn();
      throw thrown;
    }
  }

  /** For calls that may be repeated. The member that failed first gets a second turn, as after an election. */
  async #onAnyMember<T>(call: (member: Member) => Promise<T>): Promise<T> {
    for (let left = this.#servers.length; ; left--) {
      try {
        return await this.#onMember(call);
      } catch (thrown) {
        if (left === 0 || this.#closed || isDefiniteError(thrown)) throw thrown;
      }
    }
  }
}
