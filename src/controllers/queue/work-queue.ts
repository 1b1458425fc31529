// The controllers' work queue, with delays and a back-off for each key. A key's cause is the quota key that its work
// counts against.
// Upstream: k8s.io/client-go/util/workqueue.

import { type Backoff, backoffDelay } from "../../base/async.ts";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import { hasReason } from "../../model/status.ts";
import { Lanes } from "./lanes.ts";

export interface WorkQueueOptions {
  readonly controller: string;
  readonly clock: Clock;
  readonly log: Log;
  /** Brings one key to its wanted state, reading the present state anew. If it throws, it is tried again later. */
  reconcile(key: string, cause: string): Promise<void>;
  /** The cause of a key that is added at this moment, if there is one to tell. */
  causeNow?(): string | undefined;
}

/** Thrown by work that only the leader, with a current view, may do. The key is parked and no failure is counted. */
export const NOT_LEADING = new Error("this replica does not hold the lease, or its view is not current");

/** The cause of work that no user and no namespace answers for. */
export const THE_SERVER = "system:apiserver";

const RETRY_BACKOFF: Backoff = { initialMs: 20, maxMs: 5 * MINUTE };

/** A key is never reconciled twice at once, and is reconciled again if it was added in the meantime. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #queued = new Lanes(
    (key, cause) => this.#process(key, cause),
    () => this.#tellIfIdle(),
  );
  /** These and `#parked` give each key's cause. */
  readonly #processing = new Map<string, string>();
  readonly #dirty = new Map<string, Set<string>>();
  readonly #failures = new Map<string, number>();
  readonly #timers = new Map<string, () => void>();
  readonly #parked = new Map<string, string>();
  readonly #whenFinished = new Map<string, (() => void)[]>();
  #cancelResume: (() => void) | undefined;
  #whenIdle: (() => void)[] = [];
  #whenDone: (() => void)[] = [];
  #dispatchIsDue = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  add(key: string, cause = this.#causeOf(key)): void {
    this.#parked.delete(key);
    if (this.#processing.has(key)) this.#dirty.set(key, (this.#dirty.get(key) ?? new Set<string>()).add(cause));
    else this.#queued.add(key, cause);
    if (!this.#queued.isOpen || this.#dispatchIsDue) return;
    this.#dispatchIsDue = true;
    // The feed calls this, and no write may start in the middle of a feed step.
    queueMicrotask(() => {
      this.#dispatchIsDue = false;
      this.#dispatch();
    });
  }

  /** Replaces any delay that the key already has. */
  addAfter(milliseconds: number, key: string): void {
    this.#timers.get(key)?.();
    const cause = this.#causeOf(key);
    const due = (): void => {
      this.#timers.delete(key);
      this.add(key, cause);
    };
    this.#timers.set(key, this.#options.clock.after(milliseconds, due));
  }

  /** Drops the delay of a key whose object is gone. */
  forget(key: string): void {
    this.#timers.get(key)?.();
    this.#timers.delete(key);
  }

  /** Queues the parked keys again. */
  resume(): void {
    this.#cancelResume?.();
    this.#cancelResume = undefined;
    for (const [key, cause] of this.#parked) this.add(key, cause);
  }

  start(): void {
    this.#queued.isOpen = true;
    this.#dispatch();
  }

  async stop(): Promise<void> {
    this.#queued.isOpen = false;
    await this.idle();
    for (const cancel of this.#timers.values()) cancel();
    this.#timers.clear();
    for (const key of this.#whenFinished.keys()) this.#finish(key);
    this.#cancelResume?.();
  }

  get isRunning(): boolean {
    return this.#queued.isOpen;
  }

  get isIdle(): boolean {
    return this.#processing.size === 0 && (this.#queued.isEmpty || !this.#queued.isOpen);
  }

  get isDone(): boolean {
    return this.isIdle && this.#parked.size === 0;
  }

  /** Resolves when nothing is left but keys that are parked or wait for their time. */
  async idle(): Promise<void> {
    if (!this.isIdle) await new Promise<void>((resolve) => this.#whenIdle.push(resolve));
  }

  /** As `idle`, and no key is parked. */
  async done(): Promise<void> {
    if (!this.isDone) await new Promise<void>((resolve) => this.#whenDone.push(resolve));
  }

  /** As `idle`, for one key. */
  async finished(key: string): Promise<void> {
    if (!this.#queued.isOpen || !(this.#queued.has(key) || this.#processing.has(key))) return;
    await new Promise<void>((resolve) =>
      this.#whenFinished.set(key, [...(this.#whenFinished.get(key) ?? []), resolve]),
    );
  }

  #finish(key: string): void {
    for (const resolve of this.#whenFinished.get(key) ?? []) resolve();
    this.#whenFinished.delete(key);
  }

  #causeOf(key: string): string {
    return this.#options.causeNow?.() ?? this.#processing.get(key) ?? THE_SERVER;
  }

  #dispatch(): void {
    this.#queued.dispatch();
    this.#tellIfIdle();
  }

  #tellIfIdle(): void {
    if (this.isIdle) for (const resolve of this.#whenIdle.splice(0)) resolve();
    if (this.isDone) for (const resolve of this.#whenDone.splice(0)) resolve();
  }

  async #process(key: string, cause: string): Promise<void> {
    this.#parked.delete(key);
    this.#processing.set(key, cause);
    try {
      await this.#options.reconcile(key, cause);
      this.#failures.delete(key);
    } catch (thrown) {
      if (thrown === NOT_LEADING) this.#park(key, cause);
      else this.#retry(key, thrown);
    }
    this.#processing.delete(key);
    for (const each of this.#dirty.get(key) ?? []) this.#queued.add(key, each);
    if (!this.#dirty.delete(key)) this.#finish(key);
  }

  /** Parked keys are retried, less often when there are many, to drop those that another replica has reconciled. */
  #park(key: string, cause: string): void {
    const { clock } = this.#options;
    this.#parked.set(key, cause);
    this.#cancelResume ??= clock.after(SECOND, () => {
      this.#cancelResume = clock.after(Math.min(this.#parked.size, MINUTE), () => this.resume());
    });
  }

  #retry(key: string, thrown: unknown): void {
    const { controller, log } = this.#options;
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    if (isWriteRace(thrown) && failures < 3) this.add(key);
    else {
      log.warn("a controller's work failed and will be tried again", { controller, key, error: messageOf(thrown) });
      this.addAfter(backoffDelay(RETRY_BACKOFF, failures), key);
    }
  }
}

const MAX_ATTEMPTS = 5;

function isWriteRace(thrown: unknown): boolean {
  return ["Conflict", "AlreadyExists", "NotFound"].some((reason) => hasReason(thrown, reason));
}

/** For objects that every replica writes at its start. `ensure` must read afresh, to find what the winner wrote. */
export async function retryOnWriteRace(ensure: () => Promise<void>): Promise<void> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await ensure();
    } catch (thrown) {
      if (!isWriteRace(thrown) || attempts === MAX_ATTEMPTS) throw thrown;
    }
  }
}
