// The numbers of one range, and which of them stored Services hold.
// Upstream: k8s.io/kubernetes/pkg/registry/core/service/allocator/bitmap.go.
import { randomInt } from "node:crypto";

/** The first and the last number. */
export type Band = readonly [first: bigint, last: bigint];

/** Of a larger band only this many are handed out, which is more than can be stored. */
const MAX_BAND_SIZE = 2 ** 32;

export class Pool {
  readonly range: Band;
  /** The range as a message shows it. */
  readonly name: string;
  readonly #bands: readonly Band[];
  /** Counted, since an earlier release stored the same value any number of times. */
  readonly #holders = new Map<bigint, number>();
  /** Picked by this server's writes that are under way. */
  readonly picked = new Set<bigint>();

  /** Any number of `range` can be asked for. One that is not asked for comes from the first of `bands` that has any. */
  constructor(name: string, range: Band, bands: readonly Band[]) {
    this.name = name;
    this.range = range;
    this.#bands = bands;
  }

  contains(value: bigint): boolean {
    return value >= this.range[0] && value <= this.range[1];
  }

  isHeld(value: bigint): boolean {
    return this.#holders.has(value);
  }

  count(value: bigint, change: 1 | -1): void {
    const holders = (this.#holders.get(value) ?? 0) + change;
    if (holders > 0) this.#holders.set(value, holders);
    else this.#holders.delete(value);
  }

  /**
   * Gives each number that is neither held nor picked, once. It starts at random, so that replicas seldom meet, and
   * an address that was just released is not the next to be used.
   */
  *free(): Generator<bigint, undefined> {
    for (const [first, last] of this.#bands) {
      const size = Math.min(Number(last - first) + 1, MAX_BAND_SIZE);
      const start = size > 0 ? randomInt(size) : 0;
      for (let step = 0; step < size; step++) {
        const value = first + BigInt((start + step) % size);
        if (!this.isHeld(value) && !this.picked.has(value)) yield value;
      }
    }
  }
}
