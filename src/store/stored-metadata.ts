// An object's small metadata, cut from its stored JSON without a parse of the rest.
import { LRUCache } from "lru-cache";
import type { SmallMetadata } from "./cluster.ts";
import { memberJson, withoutMembers } from "./json-members.ts";

/** A smaller object is read again in microseconds, so a full server keeps nothing for it. */
const MIN_REMEMBERED_CHARACTERS = 16 * 1024;
/** About 15,000 large objects with the usual metadata. */
const MAX_CHARACTERS = 4 * 2 ** 20;

export class StoredMetadata {
  readonly #ofLargeObjects = new LRUCache<number, SmallMetadata>({ maxSize: MAX_CHARACTERS });

  /** `readJson` gives what the revision wrote. */
  get(revision: number, readJson: () => string): SmallMetadata {
    const known = this.#ofLargeObjects.get(revision);
    if (known) return known;
    const json = readJson();
    const small = withoutMembers(memberJson(json, "metadata") ?? "{}", ["annotations", "managedFields"]);
    const metadata = JSON.parse(small);
    metadata.resourceVersion = String(revision);
    if (json.length >= MIN_REMEMBERED_CHARACTERS) this.#ofLargeObjects.set(revision, metadata, { size: small.length });
    return metadata;
  }

  forget(revisions: readonly number[]): void {
    for (const revision of revisions) this.#ofLargeObjects.delete(revision);
  }
}
