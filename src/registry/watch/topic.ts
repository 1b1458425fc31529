// The changes that concern some watches, as one chain that each of them reads at its own pace.
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import type { WatchedChange } from "./events.ts";

/** A watch holds the last link that it has read. What all have read is garbage. */
export interface Link {
  next?: Link & { readonly change: WatchedChange };
}

/** Waking is for everybody who watches, so it must not queue behind the other work of the change's author. */
const ACCOUNT = "system:watches";

export class Topic {
  subscribers = 0;
  #last: Link = {};
  #sleepers = new Set<() => void>();

  get last(): Link {
    return this.#last;
  }

  /** Costs the same for any number of watches: they are woken afterwards, in slices. */
  append(change: WatchedChange): void {
    const link = { change, next: undefined };
    this.#last.next = link;
    this.#last = link;
    if (this.#sleepers.size === 0) return;
    void wakeInSlices(this.#sleepers);
    this.#sleepers = new Set();
  }

  /** Calls `wake` once, after the next change. */
  sleep(wake: () => void): void {
    this.#sleepers.add(wake);
  }

  forget(wake: () => void): void {
    this.#sleepers.delete(wake);
  }
}

async function wakeInSlices(sleepers: ReadonlySet<() => void>): Promise<void> {
  for (const wake of sleepers) {
    // This lets the watches that were woken do their work, which then counts towards the slice.
    await undefined;
    if (sliceIsOver()) await nextSlice(ACCOUNT);
    wake();
  }
}
