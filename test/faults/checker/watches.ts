import type { History, Stream, Write } from "../history.ts";
import type { Sighting } from "./sightings.ts";

export function* disorderedEvents({ streams }: History): Iterable<string> {
  for (const { list, events } of streams) {
    let last = list.version;
    for (const { key, version } of events) {
      if (version <= last) yield `${key}@${version} came after ${last}`;
      last = Math.max(last, version);
    }
  }
}

/** A stream has every commit that anybody knows of between its list and its end. */
export function* lostEvents({ streams, writes }: History, sightings: readonly Sighting[]): Iterable<string> {
  const commits = new Map(sightings.map(({ version = 0, key }) => [version, key]));
  const byValue = new Map(writes.map((write) => [write.value, write]));
  const deletes = writes.filter(({ verb, outcome }) => verb === "delete" && outcome === "ok");
  for (const stream of streams) {
    const { list, events, through } = stream;
    const had = new Set(events.map(({ version }) => version));
    const missing = [...gapsIn(stream, byValue), ...missedDeletes(stream, deletes, byValue)];
    for (const [version, key] of commits) {
      if (version > list.version && version <= through && !had.has(version)) missing.push(`${key}@${version}`);
    }
    for (const what of missing) yield `the watch from ${list.version} to ${through} lacks ${what}`;
  }
}

type ByValue = ReadonlyMap<string | undefined, Write>;

/** Each event has to fit what an informer would hold by then. */
function* gapsIn({ list, events }: Stream, byValue: ByValue): Iterable<string> {
  const cache = new Map(list.items.map((item) => [item.key, item]));
  for (const event of events) {
    const { type, key, value, version } = event;
    const held = cache.get(key);
    const fits =
      type === "DELETED"
        ? held?.value === value
        : (held?.version ?? 0) === byValue.get(value)?.base && (type === "MODIFIED") === cache.has(key);
    if (!fits) yield `what leads to ${type} ${key}@${version}`;
    if (type === "DELETED") cache.delete(key);
    else cache.set(key, event);
  }
}

/** A delete that no watch told of has no known version, so it is placed by time: before a write that did arrive. */
function missedDeletes({ list, events }: Stream, deletes: readonly Write[], byValue: ByValue): string[] {
  const horizon = events.reduce((latest, { value }) => Math.max(latest, byValue.get(value)?.began ?? 0), 0);
  const had = new Set(events.filter(({ type }) => type === "DELETED").map(({ key }) => key));
  return deletes
    .filter(({ began, ended, key }) => began > list.ended && ended < horizon && !had.has(key))
    .map(({ key }) => `the deletion of ${key}`);
}
