// The controllers' work queue, with delays and a back-off for each key.
// Upstream: k8s.io/client-go/util/workqueue.

import { type Backoff, backoffDelay } from "../../base/async.ts";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import { hasReason } from "../../model/status.ts";

export interface WorkQueueOptions {
  readonly controller: string;
  readonly clock: Clock;
  readonly log: Log;
  /** Brings one key to its wanted state, reading the present state anew. If it throws, it is tried again later. */
  reconcile(key: string): Promise<void>;
}

/** Thrown by work that only the leader, with a current view, may do. The key is parked and no failure is counted. */
export const NOT_LEADING = new Error("this replica does not hold the lease, or its view is not current");

const MAX_WORKERS = 32;
const RETRY_BACKOFF: Backoff = { initialMs: 20, maxMs: 5 * MINUTE };

/** A key is never reconciled twice at once, and is reconciled again if it was added in the meantime. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #queued = new Set<string>();
  /** One iterator is reused: a new one would skip the slot of every deleted key, which makes a long queue quadratic. */
  readonly #next = this.#queued.values();
  readonly #processing = new Set<string>();
  readonly #dirty = new Set<string>();
  readonly #failures = new Map<string, number>();
  readonly #timers = new Map<string, () => void>();
  readonly #parked = new Set<string>();
  readonly #whenFinished = new Map<string, (() => void)[]>();
  #cancelResume: (() => void) | undefined;
  #whenIdle: (() => void)[] = [];
  #whenDone: (() => void)[] = [];
  #running = false;
  #dispatchIsDue = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  add(key: string): void {
    this.#parked.delete(key);
    (this.#processing.has(key) ? this.#dirty : this.#queued).add(key);
    if (!this.#running || this.#dispatchIsDue) return;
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
    const due = (): void => {
      this.#timers.delete(key);
      this.add(key);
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
    for (const key of this.#parked) this.add(key);
  }

  start(): void {
    this.#running = true;
    this.#dispatch();
  }

  async stop(): Promise<void> {
    this.#running = false;
    await this.idle();
    for (const cancel of this.#timers.values()) cancel();
    this.#timers.clear();
    for (const key of this.#whenFinished.keys()) this.#finish(key);
    this.#cancelResume?.();
  }

  get isRunning(): boolean {
    return this.#running;
  }

  get isIdle(): boolean {
    return this.#processing.size === 0 && (this.#queued.size === 0 || !this.#running);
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
    if (!this.#running || !(this.#queued.has(key) || this.#processing.has(key))) return;
    await new Promise<void>((resolve) =>
      this.#whenFinished.set(key, [...(this.#whenFinished.get(key) ?? []), resolve]),
    );
  }

  #finish(key: string): void {
    for (const resolve of this.#whenFinished.get(key) ?? []) resolve();
    this.#whenFinished.delete(key);
  }

  #dispatch(): void {
    while (this.#running && this.#queued.size > 0 && this.#processing.size < MAX_WORKERS) {
      void this.#process(this.#next.next().value as string);
    }
    if (this.isIdle) for (const resolve of this.#whenIdle.splice(0)) resolve();
    if (this.isDone) for (const resolve of this.#whenDone.splice(0)) resolve();
  }

  async #process(key: string): Promise<void> {
    this.#queued.delete(key);
    this.#parked.delete(key);
    this.#processing.add(key);
    try {
      await this.#options.reconcile(key);
      this.#failures.delete(key);
    } catch (thrown) {
      if (thrown === NOT_LEADING) this.#park(key);
      else this.#retry(key, thrown);
    }
    this.#processing.delete(key);
    if (this.#dirty.delete(key)) this.#queued.add(key);
    else this.#finish(key);
    this.#dispatch();
  }

  /** Parked keys are retried, less often when there are many, to drop those that another replica has reconciled. */
  #park(key: string): void {
    const { clock } = this.#options;
    this.#parked.add(key);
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

export function isWriteRace(thrown: unknown): boolean {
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
