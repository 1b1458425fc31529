// Finds what a watch has left out. etcd before 3.4.36 and 3.5.18 drops a deletion at a compacted revision.
import type { KeyLayout } from "./layout.ts";
import type { KeyValue } from "./messages.ts";

/** The replica has missed a change, and must read everything again. */
export class GapError extends Error {}

/** What the events must follow on from. */
export interface Known {
  readonly position: number;
  /** 0 for a key that does not exist, and undefined for one that is not followed. */
  versionOf(key: string): number | undefined;
}

/**
 * Every write of a replica puts the head and changes one other key besides the fence. etcd counts the puts of each key. So a missing
 * revision shows in the head's count, and a missing change leaves the head alone in its revision.
 */
export function requireContinuity(all: readonly KeyValue[], known: Known, { head, fence }: KeyLayout): void {
  const events = all.filter(({ key }) => key !== fence);
  const versions = new Map<string, number>();
  for (const [index, { key, value, revision, version }] of events.entries()) {
    const [before, after] = [events[index - 1], events[index + 1]];
    if (revision < (before?.revision ?? known.position + 1)) throw new GapError(`revision ${revision} came too late`);
    if (key === head && value && before?.revision !== revision && after?.revision !== revision)
      throw new GapError(`revision ${revision} came without its change`);
    const previous = versions.get(key) ?? known.versionOf(key);
    if (previous === undefined) continue;
    if (value ? version !== previous + 1 : previous === 0)
      throw new GapError(`a change of ${key} before revision ${revision} never came`);
    versions.set(key, value ? version : 0);
  }
}
