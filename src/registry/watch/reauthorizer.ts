// Reauthorizes open watches in turn, a few at a time, so that a quiet one ends soon after its caller's access.
// No event depends on this: a watch also reauthorizes before each chunk that it sends.
import { setImmediate, setTimeout } from "node:timers/promises";
import { type Clock, every, SECOND } from "../../base/clock.ts";
import type { Store } from "../../store/store.ts";

export interface Reauthorizable {
  /** Ends the watch if its caller's access or its kind is gone. It does not reject. */
  reauthorize(asOf?: number): Promise<void>;
}

/** Other requests wait for at most this many checks. */
const BATCH_SIZE = 100;
/** The checks get a twentieth of the time, however many watches are open. */
const PAUSE_FACTOR = 20;
/** Credentials expire with no write, so this many watches are reauthorized each second regardless. */
const WATCHES_PER_SECOND = 500;

export class WatchReauthorizer<Watch extends Reauthorizable> {
  readonly #store: Pick<Store, "catchUp" | "revision">;
  readonly #clock: Clock;
  /** The one that has waited longest is first. */
  readonly #queue = new Set<Watch>();
  /** How many from the front of the queue are to be reauthorized. */
  #due = 0;
  #running = false;
  #mustConfirm = false;
  #stopTicking: (() => void) | undefined;

  constructor(store: Pick<Store, "catchUp" | "revision">, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  get watches(): Iterable<Watch> {
    return this.#queue;
  }

  /** Returns a function that unregisters the watch. */
  add(watch: Watch): () => void {
    this.#queue.add(watch);
    this.#stopTicking ??= every(this.#clock, SECOND, () => {
      this.#mustConfirm = true;
      this.#schedule(WATCHES_PER_SECOND);
    });
    return () => {
      this.#queue.delete(watch);
      if (this.#queue.size > 0) return;
      this.#stopTicking?.();
      this.#stopTicking = undefined;
    };
  }

  /** Each watch that is open now gets a check that begins after this call. */
  reauthorizeAll(): void {
    this.#schedule(this.#queue.size);
  }

  #schedule(count: number): void {
    this.#due = Math.min(Math.max(this.#due, count), this.#queue.size);
    if (this.#due > 0 && !this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    await setImmediate();
    while (this.#due > 0) {
      const cost = await this.#reauthorizeBatch(this.#takeBatch());
      await setTimeout(Math.min(cost * PAUSE_FACTOR, SECOND), undefined, { ref: false });
    }
    this.#running = false;
  }

  #takeBatch(): Watch[] {
    const count = Math.min(this.#due, BATCH_SIZE);
    const taken: Watch[] = [];
    for (const watch of this.#queue) if (taken.push(watch) === count) break;
    for (const watch of taken) this.#queue.delete(watch);
    for (const watch of taken) this.#queue.add(watch);
    this.#due -= count;
    return taken;
  }

  /** Resolves to the milliseconds of work. */
  async #reauthorizeBatch(watches: readonly Watch[]): Promise<number> {
    const asOf = await this.#catchUp();
    const cost = busyTime();
    for (const watch of watches) void watch.reauthorize(asOf);
    return cost;
  }

  /** Resolves to a revision that the store has reached. Writes come by the feed, so etcd is asked only once a second. */
  async #catchUp(): Promise<number | undefined> {
    const upTo = this.#mustConfirm ? undefined : this.#store.revision;
    this.#mustConfirm = false;
    try {
      await this.#store.catchUp(upTo);
      return this.#store.revision;
    } catch {
      // Each watch will meet the same error, and its client can go on at another replica.
      this.reauthorizeAll();
      return undefined;
    }
  }
}

/** Called in a promise's callback, it resolves to the time until no such callback is left to run. */
function busyTime(): Promise<number> {
  const began = performance.now();
  return new Promise((resolve) => process.nextTick(() => resolve(performance.now() - began)));
}
