// Works through many stored objects without holding up other requests.
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import { parseKey } from "./encoding.ts";
import type { KeyEntry } from "./key-map.ts";
import type { Store } from "./store.ts";

const MAX_BATCH_SIZE = 64;
/** The writes of one flush reach the indexes in one step, which takes as long as their objects are large. */
const MAX_BATCH_BYTES = 256 * 1024;

/** Acts on a batch of entries at once, and on the next when those are done and it is this user's turn. */
export async function forEachInBatches(
  store: Store,
  entries: Iterable<KeyEntry>,
  quotaKey: string,
  act: (entry: KeyEntry) => Promise<unknown>,
): Promise<void> {
  const batch: KeyEntry[] = [];
  let bytes = 0;
  const flush = async (): Promise<void> => {
    if (sliceIsOver()) await nextSlice(quotaKey);
    bytes = 0;
    const outcomes = await Promise.allSettled(batch.splice(0).map(act));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  };
  for (const entry of entries) {
    bytes += store.bytesOf(entry[0]);
    if (batch.push(entry) === MAX_BATCH_SIZE || bytes >= MAX_BATCH_BYTES) await flush();
  }
  if (batch.length > 0) await flush();
}

/** Removes each object that is still at its entry's revision. Neither admission nor a finalizer has a say. */
export function removeUnchanged(store: Store, entries: Iterable<KeyEntry>, quotaKey: string): Promise<void> {
  return forEachInBatches(store, entries, quotaKey, ([key, revision]) =>
    store.commit(parseKey(key), revision, undefined, quotaKey),
  );
}

/** Those of the keys that exist, each with the revision that it has when it is reached. */
export function* entriesOf(store: Store, keys: Iterable<string>): Iterable<KeyEntry> {
  for (const key of keys) {
    const revision = store.revisionOf(key);
    if (revision !== undefined) yield [key, revision];
  }
}
