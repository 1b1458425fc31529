// The store's ordered keys, and ranges of them as of a past revision.
import { createRequire } from "node:module";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { pinnedValue, type Requirement } from "../model/selectors.ts";
import { keyOf, keyRange } from "./encoding.ts";
import { FieldIndex } from "./field-index.ts";
import type { History } from "./history.ts";

// Loaders disagree on what the default import of this CommonJS package is.
const { default: BTree, simpleComparator }: typeof import("sorted-btree") = createRequire(import.meta.url)(
  "sorted-btree",
);

export interface Range {
  readonly resource: ResourceId;
  readonly namespace?: string;
  readonly name?: string;
  /** Lets an index narrow the range, which may still hold objects that do not match these. */
  readonly fields?: readonly Requirement[];
  /** Starts after this object. */
  readonly after?: { readonly namespace: string; readonly name: string };
  readonly revision: number;
}

export type KeyEntry = readonly [key: string, revision: number];

/** The revision of each key that exists, in order of key. */
export class KeyMap {
  readonly #keys = new BTree<string, number>(undefined, simpleComparator);
  readonly #indexes = new Map<string, FieldIndex>();

  get size(): number {
    return this.#keys.size;
  }

  get(key: string): number | undefined {
    return this.#keys.get(key);
  }

  set(key: string, revision: number): void {
    this.#keys.set(key, revision);
  }

  delete(key: string): void {
    this.#keys.delete(key);
  }

  /** The caller gives the index each change of the resource. */
  indexBy(resource: ResourceId, field: string, read: (object: KubeObject) => string): void {
    this.#indexes.set(resource, new FieldIndex(field, read));
  }

  indexOf(resource: ResourceId): FieldIndex | undefined {
    return this.#indexes.get(resource);
  }

  /** The range as it was at its revision, whatever is written later. Throws a 410 if the history has lost that. */
  entriesIn({ resource, namespace, name, fields, after, revision }: Range, history: History): Iterable<KeyEntry> {
    history.require(revision);
    const { from, to } = keyRange(resource, namespace, name);
    const keys = this.#candidates(resource, fields);
    for (const { key, previous } of history.after(revision).reverse()) {
      if (key < from || key >= to) continue;
      if (previous) keys.set(key, previous);
      else keys.delete(key);
    }
    // `after` comes from a client's continue token, so it must not lead out of the range.
    const start = after && `${keyOf(resource, after.namespace, after.name)}\0`;
    const first = start !== undefined && start > from ? start : from;
    const suffix = name === undefined ? "" : `/${name}`;
    return { [Symbol.iterator]: () => entriesBelow(keys.entries(first), to, suffix) };
  }

  #candidates(resource: ResourceId, fields: Range["fields"]): InstanceType<typeof BTree<string, number>> {
    const index = this.#indexes.get(resource);
    const value = index && pinnedValue(fields, index.field);
    // The clone shares the tree's nodes until one of the two changes.
    if (!index || value === undefined) return this.#keys.clone();
    return new BTree<string, number>(
      Array.from(index.keysWith(value), (key) => [key, this.#keys.get(key) as number]),
      simpleComparator,
    );
  }
}

function* entriesBelow(entries: Iterable<KeyEntry>, end: string, suffix: string): Iterator<KeyEntry> {
  for (const entry of entries) {
    if (entry[0] >= end) return;
    if (entry[0].endsWith(suffix)) yield entry;
  }
}
