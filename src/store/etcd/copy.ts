import type { Commit, Progress } from "../backend.ts";
import type { Layout } from "./layout.ts";
import type { KeyValue } from "./messages.ts";

export interface Entry {
  readonly revision: number;
  readonly value: Uint8Array;
}

/** etcd no longer holds the history that this replica has followed. */
export class DivergedError extends Error {}

/**
 * What lies under `data/` as of one revision of etcd, and the feed of its changes. It is given etcd's keys and
 * revisions, and gives out the store's.
 */
export class Copy {
  readonly #layout: Layout;
  readonly #offset: number;
  readonly #entries = new Map<string, Entry>();
  readonly #listeners: [folder: string, listener: (commit: Commit) => void][] = [];
  readonly #progress: Progress[] = [];
  #head: KeyValue | undefined;
  #position = 0;
  #revision = 0;

  constructor(layout: Layout, offset: number) {
    this.#layout = layout;
    this.#offset = offset;
  }

  /** The revision of etcd that this is a copy of. */
  get position(): number {
    return this.#position;
  }

  /** The head key at that position. */
  get head(): KeyValue | undefined {
    return this.#head;
  }

  /** The store's revision, which is the same on every replica that is current. */
  get revision(): number {
    return this.#revision;
  }

  get entries(): ReadonlyMap<string, Entry> {
    return this.#entries;
  }

  /** The listener gets keys without the folder. It must not throw. */
  follow(folder: string, listener: (commit: Commit) => void): void {
    this.#listeners.push([folder, listener]);
  }

  followProgress(progress: Progress): void {
    this.#progress.push(progress);
  }

  /** Takes the events of whole revisions. */
  apply(events: readonly KeyValue[]): void {
    const { format, head, data } = this.#layout;
    if (events.some(({ key }) => key === format)) throw new DivergedError("its data was removed or replaced");
    const changes = events.filter(({ key }) => key.startsWith(data));
    requireOwnRevisions(changes);
    for (const change of changes) this.#take(this.#commitOf(change));
    this.#head = events.findLast(({ key }) => key === head) ?? this.#head;
    this.#reach(events.at(-1)?.revision ?? this.#position, this.#revisionWith(changes));
  }

  /** Takes all the keys as they are at a later revision, where the events in between cannot be had. */
  replace(all: readonly KeyValue[], position: number): void {
    const stored = all.filter(({ key }) => key.startsWith(this.#layout.data));
    requireOwnRevisions(stored);
    const changed = stored.filter((each) => !this.#has(each));
    if (changed.some(({ revision }) => revision <= this.#position))
      throw new DivergedError("its history was rewritten");
    // A key that was made again is deleted first, as it really was.
    const lasting = new Set(stored.filter(({ created }) => created <= this.#position).map((each) => this.#keyOf(each)));
    const deleted = [...this.#entries.keys()].filter((key) => !lasting.has(key));
    this.#head = all.find(({ key }) => key === this.#layout.head);
    const newest = this.#revisionWith(changed);
    // A deletion by hand leaves no revision behind, and must not borrow one that an object or a watch already has.
    const revision = deleted.length > 0 && newest === this.#revision ? position + this.#offset : newest;
    if (revision > this.#revision) for (const progress of this.#progress) progress.skip(revision);
    for (const key of deleted) this.#take({ key, revision, value: undefined });
    // In order of creation, or an object could come before its namespace and be taken for a leftover.
    for (const each of changed.sort((a, b) => a.created - b.created)) this.#take(this.#commitOf(each));
    this.#reach(position, revision);
  }

  #has(stored: KeyValue): boolean {
    const known = this.#entries.get(this.#keyOf(stored));
    return known?.revision === stored.revision + this.#offset && stored.value?.equals(known.value) === true;
  }

  #keyOf({ key }: KeyValue): string {
    return key.slice(this.#layout.data.length);
  }

  #commitOf(change: KeyValue): Commit {
    return { key: this.#keyOf(change), revision: change.revision + this.#offset, value: change.value };
  }

  /** A change that was made by hand has not moved the head. */
  #revisionWith(changes: readonly KeyValue[]): number {
    const newest = changes.reduce((most, { revision }) => Math.max(most, revision), this.#head?.revision ?? 0);
    return Math.max(this.#revision, newest + this.#offset);
  }

  #take({ key, revision, value }: Commit): void {
    if (value) this.#entries.set(key, { revision, value });
    else this.#entries.delete(key);
    for (const [folder, listener] of this.#listeners) {
      if (key.startsWith(folder)) listener({ key: key.slice(folder.length), revision, value });
    }
  }

  #reach(position: number, revision: number): void {
    this.#position = position;
    this.#revision = revision;
    for (const progress of this.#progress) progress.advance(revision);
  }
}

/** The store finds a value by its revision, so of two that share one it would serve the wrong one. */
function requireOwnRevisions(changes: readonly KeyValue[]): void {
  const seen = new Map<number, KeyValue>();
  for (const change of changes) {
    const other = seen.get(change.revision);
    if (other && (other.value || change.value))
      throw new DivergedError(`another program wrote ${change.key} together with other keys`);
    seen.set(change.revision, change);
  }
}
