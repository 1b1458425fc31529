// Decides which of a work queue's keys starts next. Each cause of work has a lane, and the lanes take turns.
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";

const MAX_WORKERS = 256;
const MAX_WORKERS_OF_A_LANE = 32;
/** After a start every namespace has a lane. Only those at the front ask for the thread. */
const MAX_WAITING_LANES = 16;

class Lane {
  readonly cause: string;
  readonly keys = new Set<string>();
  /** One iterator is reused: a new one would skip the slot of every deleted key, which makes a long lane quadratic. */
  readonly next = this.keys.values();
  workers = 0;

  constructor(cause: string) {
    this.cause = cause;
  }
}

/** A key that several causes have added starts in whichever lane reaches it first. */
export class Lanes {
  readonly #work: (key: string, cause: string) => Promise<void>;
  readonly #onProgress: () => void;
  readonly #queued = new Set<string>();
  readonly #lanes = new Map<string, Lane>();
  /** The lanes that may have a key to start, in the order of their turns. */
  readonly #ready = new Set<Lane>();
  readonly #waiting = new Set<Lane>();
  #workers = 0;
  isOpen = false;

  /** `work` must not reject. `onProgress` is called after each piece of it. */
  constructor(work: (key: string, cause: string) => Promise<void>, onProgress: () => void) {
    this.#work = work;
    this.#onProgress = onProgress;
  }

  get isEmpty(): boolean {
    return this.#queued.size === 0;
  }

  has(key: string): boolean {
    return this.#queued.has(key);
  }

  add(key: string, cause: string): void {
    const lane = this.#lanes.get(cause) ?? new Lane(cause);
    this.#lanes.set(cause, lane);
    this.#queued.add(key);
    lane.keys.add(key);
    if (!this.#waiting.has(lane)) this.#ready.add(lane);
  }

  /** Starts what the present slice of time allows, and leaves the rest to later ones. */
  dispatch(): void {
    for (const lane of this.#ready) {
      if (!this.isOpen || this.#workers === MAX_WORKERS) return;
      const mustWait = sliceIsOver();
      if (mustWait && this.#waiting.size === MAX_WAITING_LANES) return;
      this.#ready.delete(lane);
      if (mustWait && this.#mayStart(lane)) void this.#waitForSlice(lane);
      else if (this.#startNext(lane)) this.#ready.add(lane);
    }
  }

  async #waitForSlice(lane: Lane): Promise<void> {
    this.#waiting.add(lane);
    await nextSlice(lane.cause);
    let started = this.#startNext(lane);
    while (started && !sliceIsOver()) started = this.#startNext(lane);
    this.#waiting.delete(lane);
    this.#requeue(lane);
  }

  /** A lane gets another worker only while it holds fewer than are left, so slow work never takes them all. */
  #mayStart({ keys, workers }: Lane): boolean {
    return this.isOpen && keys.size > 0 && workers < Math.min(MAX_WORKERS_OF_A_LANE, MAX_WORKERS - this.#workers);
  }

  #startNext(lane: Lane): boolean {
    while (this.#mayStart(lane)) {
      const key = lane.next.next().value as string;
      lane.keys.delete(key);
      if (!this.#queued.delete(key)) continue;
      void this.#run(lane, key);
      return true;
    }
    this.#dropIfUnused(lane);
    return false;
  }

  async #run(lane: Lane, key: string): Promise<void> {
    lane.workers++;
    this.#workers++;
    await this.#work(key, lane.cause);
    lane.workers--;
    this.#workers--;
    this.#requeue(lane);
  }

  #requeue(lane: Lane): void {
    if (lane.keys.size > 0 && !this.#waiting.has(lane)) this.#ready.add(lane);
    this.#dropIfUnused(lane);
    this.dispatch();
    this.#onProgress();
  }

  #dropIfUnused(lane: Lane): void {
    if (lane.keys.size > 0 || lane.workers > 0 || this.#waiting.has(lane)) return;
    this.#ready.delete(lane);
    this.#lanes.delete(lane.cause);
  }
}
