// Has open watches check their access in turn, a few at a time, so that a quiet one does not outlast it for long.
// No event depends on this: a watch confirms its access before each that it sends.
import { setImmediate, setTimeout } from "node:timers/promises";
import { type Clock, every, SECOND } from "../../base/clock.ts";
import type { Store } from "../../store/store.ts";

export interface Reviewed {
  /** Ends the watch if its caller's access or its kind is gone. It does not reject. */
  review(): Promise<void>;
}

/** Requests wait for no more reviews than these. */
const AT_ONCE = 100;
/** Reviews get a twentieth of the time, however many watches are open. */
const PAUSE_PER_REVIEW_TIME = 20;
/** Credentials expire with no write, so this many watches are reviewed each second regardless. */
const EACH_SECOND = 500;

export class WatchReauthorizer<Watch extends Reviewed> {
  readonly #store: Pick<Store, "catchUp">;
  readonly #clock: Clock;
  /** The one that has waited longest is first. */
  readonly #queue = new Set<Watch>();
  /** How many from the front of the queue are to be reviewed. */
  #due = 0;
  #running = false;
  #stopTicking: (() => void) | undefined;

  constructor(store: Pick<Store, "catchUp">, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  get watches(): Iterable<Watch> {
    return this.#queue;
  }

  /** Returns the undoing. */
  add(watch: Watch): () => void {
    this.#queue.add(watch);
    this.#stopTicking ??= every(this.#clock, SECOND, () => this.#want(EACH_SECOND));
    return () => {
      this.#queue.delete(watch);
      if (this.#queue.size > 0) return;
      this.#stopTicking?.();
      this.#stopTicking = undefined;
    };
  }

  /** Each watch that is open now gets a review that begins later. */
  reviewAll(): void {
    this.#want(this.#queue.size);
  }

  #want(count: number): void {
    this.#due = Math.min(Math.max(this.#due, count), this.#queue.size);
    if (this.#due > 0 && !this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    await setImmediate();
    while (this.#due > 0) {
      const cost = await this.#review(this.#takeTurns());
      await setTimeout(Math.min(cost * PAUSE_PER_REVIEW_TIME, SECOND), undefined, { ref: false });
    }
    this.#running = false;
  }

  #takeTurns(): Watch[] {
    const count = Math.min(this.#due, AT_ONCE);
    const taken: Watch[] = [];
    for (const watch of this.#queue) if (taken.push(watch) === count) break;
    for (const watch of taken) this.#queue.delete(watch);
    for (const watch of taken) this.#queue.add(watch);
    this.#due -= count;
    return taken;
  }

  /** Resolves to the milliseconds of work. On etcd most of it follows a wait for the store, which the reviews share. */
  async #review(watches: readonly Watch[]): Promise<number> {
    const caughtUp = this.#catchUp();
    const beforeTheWait = busyTime();
    for (const watch of watches) void watch.review();
    const cost = await beforeTheWait;
    await caughtUp;
    return cost + (await busyTime());
  }

  async #catchUp(): Promise<void> {
    try {
      await this.#store.catchUp();
    } catch {
      // Each will meet the same error, and its client can go on at another replica.
      this.reviewAll();
    }
  }
}

/** Called in a promise's callback, it resolves to the time until no such callback is left to run. */
function busyTime(): Promise<number> {
  const began = performance.now();
  return new Promise((resolve) => process.nextTick(() => resolve(performance.now() - began)));
}
