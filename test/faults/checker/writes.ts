import type { History, Write } from "../history.ts";
import { groupBy, inOrder, type Sighting } from "./sightings.ts";

/** A read shows every commit that was known when it began, or a later one. */
export function* lostWrites({ writes, reads }: History, sightings: readonly Sighting[]): Iterable<string> {
  const deletes = possibleDeletes(writes);
  const live = new Map<string, number>();
  const gone = new Set<string>();
  /** When a read first ended without a key that was known. Whoever saw that has seen its deletion. */
  const missed = new Map<string, number>();
  const learn = ({ key, value, version = 0 }: Sighting): void => {
    if (value === undefined) gone.add(key);
    if (gone.has(key)) live.delete(key);
    else live.set(key, Math.max(version, live.get(key) ?? 0));
  };
  for (const read of inOrder(reads, sightings, learn)) {
    for (const { key } of read.items) {
      if (gone.has(key) || missed.get(key) < read.began) yield `${key} was deleted, and is back at tick ${read.began}`;
    }
    for (const key of read.key === undefined ? live.keys() : [read.key]) {
      const known = live.get(key);
      if (!known) continue;
      const item = read.items.find((candidate) => candidate.key === key);
      const mayBeGone = deletes.get(key)?.some(({ base, began }) => base >= known && began < read.ended);
      if (item ? item.version < known : !mayBeGone) yield `${key}@${known} is missing at tick ${read.began}`;
      if (!item) missed.set(key, Math.min(read.ended, missed.get(key) ?? Infinity));
    }
  }
}

/** A list is the state at its version, whenever the commits became known. A watch from there would not mend it. */
export function* untrueLists({ writes, reads }: History, sightings: readonly Sighting[]): Iterable<string> {
  const deletes = possibleDeletes(writes);
  const commits = [...new Map(sightings.map((sighting) => [sighting.version, sighting])).values()]
    .filter(({ version }) => version !== undefined)
    .sort((a, b) => a.version - b.version);
  const deletionSeen = new Set(commits.filter(({ value }) => value === undefined).map(({ key }) => key));
  for (const { version, items } of reads) {
    if (version === undefined) continue;
    const listed = new Map(items.map((item) => [item.key, item.version]));
    const state = new Map(commits.filter((commit) => commit.version <= version).map((commit) => [commit.key, commit]));
    for (const key of new Set([...state.keys(), ...listed.keys()])) {
      const last = state.get(key);
      const wanted = last?.value === undefined ? undefined : last.version;
      const mayBeGone = !listed.has(key) && !deletionSeen.has(key) && deletes.has(key);
      if (listed.get(key) !== wanted && !mayBeGone)
        yield `the list at ${version} has ${key}@${listed.get(key) ?? "none"}, not @${wanted ?? "none"}`;
    }
  }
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
