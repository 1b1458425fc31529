import type { History, Read, Write } from "../history.ts";
import { groupBy, inOrder, type Sighting } from "./sightings.ts";

/** A read shows every commit that was known when it began, or a later one. */
export function* lostWrites({ writes, reads }: History, sightings: readonly Sighting[]): Iterable<string> {
  const deletes = possibleDeletes(writes);
  const live = new Map<string, number>();
  const gone = new Set<string>();
  const learn = ({ key, value, version = 0 }: Sighting): void => {
    if (value === undefined) gone.add(key);
    if (gone.has(key)) live.delete(key);
    else live.set(key, Math.max(version, live.get(key) ?? 0));
  };
  for (const read of inOrder(reads, sightings, learn)) {
    for (const { key } of read.items) if (gone.has(key)) yield `${key} was deleted, and is back at tick ${read.began}`;
    for (const key of read.key === undefined ? live.keys() : [read.key]) {
      const known = live.get(key);
      if (known && !shows(read, key, known, deletes.get(key))) yield `${key}@${known} is missing at tick ${read.began}`;
    }
  }
}

function shows(read: Read, key: string, known: number, deletes: readonly Write[] = []): boolean {
  const item = read.items.find((candidate) => candidate.key === key);
  return item ? item.version >= known : deletes.some(({ base, began }) => base >= known && began < read.ended);
}

/** Of two writes that replace the same version, the second has wiped out the first. */
export function* overwrittenWrites({ writes }: History, sightings: readonly Sighting[]): Iterable<string> {
  const seen = new Set(sightings.map(({ value }) => value));
  const applied = writes.filter(({ outcome, value }) => outcome === "ok" || (value !== undefined && seen.has(value)));
  for (const [replaced, rivals] of groupBy(applied, ({ key, base }) => `${key}@${base}`)) {
    if (rivals.length > 1) yield `${replaced} was replaced ${rivals.length} times`;
  }
}

export function* appliedRefusals({ writes }: History, sightings: readonly Sighting[]): Iterable<string> {
  const deletes = possibleDeletes(writes);
  const possible = new Map(writes.filter(({ outcome }) => outcome !== "refused").map(({ value, key }) => [value, key]));
  for (const { key, value } of sightings) {
    if (value === undefined ? deletes.has(key) : possible.get(value) === key) continue;
    yield `${key} was seen ${value === undefined ? "deleted" : `as ${value}`}, which was refused or never asked for`;
  }
}

function possibleDeletes(writes: readonly Write[]): Map<string, Write[]> {
  const deletes = writes.filter(({ verb, outcome }) => verb === "delete" && outcome !== "refused");
  return groupBy(deletes, ({ key }) => key);
}
