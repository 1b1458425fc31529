// The calls that the store makes to an etcd cluster.
import type { Etcd3, IWatchResponse } from "etcd3";
import { SECOND } from "../../base/clock.ts";
import { isDefiniteError, isUnknownLease } from "./errors.ts";
import { connectToMember } from "./member.ts";
import {
  conditionMessage,
  type KeyRange,
  type KeyValue,
  keyValueOf,
  operationMessage,
  rangeMessage,
  type Transaction,
} from "./messages.ts";
import type { EtcdTls } from "./options.ts";

export interface RangeRequest extends KeyRange {
  /** The newest, without one. */
  readonly revision?: number;
  readonly limit?: number;
}

export interface RangeResult {
  /** The newest revision of etcd, whichever was asked for. */
  readonly revision: number;
  readonly entries: KeyValue[];
  readonly more: boolean;
}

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
  #member: Etcd3;
  #closed = false;

  constructor(servers: readonly string[], tls?: EtcdTls) {
    this.#servers = servers;
    this.#tls = tls;
    this.#member = this.#connect();
  }

  async range(request: RangeRequest): Promise<RangeResult> {
    const message = { ...rangeMessage(request), revision: request.revision, limit: request.limit };
    const timeout = (request.limit ?? 0) > 1 ? PAGE_TIMEOUT_MS : KEY_TIMEOUT_MS;
    const { header, kvs, more } = await this.#onAnyMember(({ kv }) => kv.range(message, deadlineIn(timeout)));
    return { revision: Number(header.revision), entries: kvs.map((entry) => keyValueOf(entry)), more };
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
  async txn({ conditions, operations }: Transaction): Promise<{ succeeded: boolean; revision: number }> {
    const message = { compare: conditions.map(conditionMessage), success: operations.map(operationMessage) };
    const { succeeded, header } = await this.#onMember(({ kv }) => kv.txn(message, deadlineIn(WRITE_TIMEOUT_MS)));
    return { succeeded, revision: Number(header.revision) };
  }

  /** Gives the events from a revision on, whole revisions at a time. It ends only by rejecting. */
  async watch(range: KeyRange, revision: number, onEvents: (events: KeyValue[]) => void): Promise<never> {
    const stream = await this.#member.watchClient.watch();
    return new Promise((_, reject) => {
      const end = (cause: unknown = new Error("the connection was given up")): void => {
        if (!this.#watches.delete(end)) return;
        stream.cancel();
        reject(cause);
      };
      const receive = ({ canceled, cancel_reason, events }: IWatchResponse): void => {
        if (canceled) end(new Error(`etcd ended the watch: ${cancel_reason || "its revision is compacted"}`));
        else if (this.#watches.has(end)) onEvents(events.map(({ kv, type }) => keyValueOf(kv, type === "Delete")));
      };
      this.#watches.add(end);
      stream.on("data", receive).on("error", end).on("end", end);
      stream.write({ create_request: { ...rangeMessage(range), start_revision: revision } });
    });
  }

  async compact(revision: number): Promise<void> {
    await this.#onMember(({ kv }) => kv.compact({ revision }, deadlineIn(PAGE_TIMEOUT_MS)));
  }

  /** Resolves to the lease's id. */
  async grantLease(seconds: number): Promise<string> {
    const grant = ({ leaseClient }: Etcd3): Promise<{ ID: string }> =>
      leaseClient.leaseGrant({ TTL: seconds }, deadlineIn(KEY_TIMEOUT_MS));
    return (await this.#onAnyMember(grant)).ID;
  }

  /** Resolves to whether the lease still lived. */
  renewLease(id: string): Promise<boolean> {
    return this.#onAnyMember(async ({ leaseClient }) => {
      const stream = await leaseClient.leaseKeepAlive(deadlineIn(KEY_TIMEOUT_MS));
      return new Promise((resolve, reject) => {
        stream.on("data", ({ TTL }) => resolve(Number(TTL) > 0)).on("error", reject);
        stream.on("end", () => reject(new Error("etcd did not answer the renewal of a lease")));
        stream.write({ ID: id });
        stream.end();
      });
    });
  }

  async revokeLease(id: string): Promise<void> {
    try {
      await this.#onMember(({ leaseClient }) => leaseClient.leaseRevoke({ ID: id }, deadlineIn(KEY_TIMEOUT_MS)));
    } catch (thrown) {
      if (!isUnknownLease(thrown)) throw thrown;
    }
  }

  /** Ends the watches, and sends later calls to the next member over a new connection. */
  moveOn(): void {
    for (const end of this.#watches) end();
    this.#member.close();
    if (!this.#closed) this.#member = this.#connect();
  }

  close(): void {
    this.#closed = true;
    this.moveOn();
  }

  #connect(): Etcd3 {
    return connectToMember(this.#servers[this.#turn++ % this.#servers.length] as string, this.#tls);
  }

  async #onMember<T>(call: (member: Etcd3) => Promise<T>): Promise<T> {
    const member = this.#member;
    try {
      return await call(member);
    } catch (thrown) {
      if (member === this.#member && !isDefiniteError(thrown)) this.moveOn();
      throw thrown;
    }
  }

  /** For calls that may be repeated. The member that failed first gets a second turn, as after an election. */
  async #onAnyMember<T>(call: (member: Etcd3) => Promise<T>): Promise<T> {
    for (let left = this.#servers.length; ; left--) {
      try {
        return await this.#onMember(call);
      } catch (thrown) {
        if (left === 0 || this.#closed || isDefiniteError(thrown)) throw thrown;
      }
    }
  }
}

function deadlineIn(milliseconds: number): { deadline: number } {
  return { deadline: Date.now() + milliseconds };
}
