import type { History, Span } from "../history.ts";

/** From `at` on, some client knew of this commit. A deletion has no value, and a version only if a watch told of it. */
export interface Sighting {
  readonly at: number;
  readonly key: string;
  readonly value: string | undefined;
  readonly version: number | undefined;
}

/** In order of time. A write that somebody has read is as binding as one that was acknowledged. */
export function sightingsOf({ writes, reads, streams }: History): Sighting[] {
  return [
    ...writes
      .filter(({ outcome }) => outcome === "ok")
      .map(({ ended, key, value, version }) => ({ at: ended, key, value, version })),
    ...reads.flatMap(({ ended, items }) => items.map((item) => ({ at: ended, ...item }))),
    ...streams
      .flatMap(({ events }) => events)
      .map(({ at, type, key, value, version }) => ({
        at,
        key,
        value: type === "DELETED" ? undefined : value,
        version,
      })),
  ].sort((a, b) => a.at - b.at);
}

/** Yields the operations as they began, each once `learn` has had all that was known by then. */
export function* inOrder<T extends Span>(
  operations: readonly T[],
  sightings: readonly Sighting[],
  learn: (sighting: Sighting) => void,
): Iterable<T> {
  let next = 0;
  for (const operation of operations.toSorted((a, b) => a.began - b.began)) {
    while (next < sightings.length && sightings[next].at < operation.began) learn(sightings[next++]);
    yield operation;
  }
}

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
