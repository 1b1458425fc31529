// The latest commits, from which pages, exact resource versions and resumed watches are served.
// Upstream: k8s.io/apiserver/pkg/storage/cacher/watch_cache.go.
import { MINUTE } from "../base/clock.ts";
import { expired } from "../model/status.ts";

/** One commit, without its values. */
export interface Step {
  readonly revision: number;
  readonly key: string;
  /** The revision that this one replaced, or 0 for a creation. */
  readonly previous: number;
  readonly deleted: boolean;
  readonly time: number;
  /** The size of the replaced value, which is kept for as long as this step is. */
  readonly bytes: number;
}

export interface HistoryLimits {
  readonly steps: number;
  readonly bytes: number;
  readonly milliseconds: number;
}

export const DEFAULT_HISTORY: HistoryLimits = { steps: 50_000, bytes: 256 * 2 ** 20, milliseconds: 5 * MINUTE };

export class History {
  readonly #limits: HistoryLimits;
  #steps: Step[] = [];
  #first = 0;
  #bytes = 0;
  /** The oldest revision that can be asked for. */
  #oldestRevision: number;

  constructor(revision: number, limits: HistoryLimits) {
    this.#oldestRevision = revision;
    this.#limits = limits;
  }

  /** Whether the state at this revision, and every step after it, is still known. */
  has(revision: number): boolean {
    return revision >= this.#oldestRevision;
  }

  /** Throws a 410 unless it is. */
  require(revision: number): void {
    if (!this.has(revision)) throw expired(`too old resource version: ${revision} (${this.#oldestRevision})`);
  }

  add(step: Step): void {
    this.#steps.push(step);
    this.#bytes += step.bytes;
  }

  /** Compacts everything before a revision, including the steps up to it that are added later. */
  skipTo(revision: number): void {
    this.#oldestRevision = revision;
  }

  /** Forgets the steps beyond the limits, and returns the revisions that nothing can ask for any more. */
  trim(now: number): number[] {
    const unneeded: number[] = [];
    for (
      let step = this.#steps[this.#first];
      step && this.#exceedsLimits(step, now);
      step = this.#steps[++this.#first]
    ) {
      if (step.previous) unneeded.push(step.previous);
      if (step.deleted) unneeded.push(step.revision);
      this.#bytes -= step.bytes;
      this.#oldestRevision = Math.max(this.#oldestRevision, step.revision);
    }
    if (this.#first * 4 > this.#steps.length) {
      this.#steps = this.#steps.slice(this.#first);
      this.#first = 0;
    }
    return unneeded;
  }

  after(revision: number, limit: number = Number.POSITIVE_INFINITY): Step[] {
    let [low, high] = [this.#first, this.#steps.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#steps[middle] as Step).revision <= revision) low = middle + 1;
      else high = middle;
    }
    return this.#steps.slice(low, low + limit);
  }

  #exceedsLimits(oldest: Step, now: number): boolean {
    const { steps, bytes, milliseconds } = this.#limits;
    if (oldest.revision <= this.#oldestRevision) return true;
    return this.#steps.length - this.#first > steps || this.#bytes > bytes || now - oldest.time > milliseconds;
  }
}
