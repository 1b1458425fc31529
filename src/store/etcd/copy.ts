// A replica's in-memory copy of its data in etcd.
import type { Commit, Progress } from "../backend.ts";
import type { KeyLayout } from "./layout.ts";
import type { KeyValue } from "./messages.ts";

export interface StoredValue {
  readonly revision: number;
  readonly value: Uint8Array;
}

/** etcd no longer holds the history that this replica has followed. */
export class DivergedError extends Error {}

/**
 * What lies under `data/` as of one revision of etcd, and the feed of its changes. It is given etcd's keys and
 * revisions, and gives out the store's.
 */
export class LocalCopy {
  readonly #layout: KeyLayout;
  readonly #offset: number;
  readonly #entries = new Map<string, StoredValue>();
  readonly #listeners: [folder: string, listener: (commit: Commit) => void][] = [];
  readonly #progress: Progress[] = [];
  #head: KeyValue | undefined;
  #position = 0;
  #revision = 0;

  constructor(layout: KeyLayout, offset: number) {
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

  get entries(): ReadonlyMap<string, StoredValue> {
    return this.#entries;
  }

  /** The listener gets keys without the folder. It must not throw. */
  follow(folder: string, listener: (commit: Commit) => void): void {
    this.#listeners.push([folder, listener]);
  }

  followProgress(progress: Progress): void {
    this.#progress.push(progress);
  }

  /** The events must cover whole revisions. */
  apply(events: readonly KeyValue[]): void {
    const { format, head, data } = this.#layout;
    if (events.some(({ key }) => key === format)) throw new DivergedError("its data was removed or replaced");
    const changes = events.filter(({ key }) => key.startsWith(data));
    requireDistinctRevisions(changes);
    for (const change of changes) this.#applyCommit(this.#toCommit(change));
    this.#head = events.findLast(({ key }) => key === head) ?? this.#head;
    this.#advanceTo(events.at(-1)?.revision ?? this.#position, this.#revisionWith(changes));
  }

  /** Replaces the copy with all the keys at a later revision, when the events in between have been compacted. */
  replace(all: readonly KeyValue[], position: number): void {
    const stored = all.filter(({ key }) => key.startsWith(this.#layout.data));
    requireDistinctRevisions(stored);
    const changed = stored.filter((each) => !this.#has(each));
    if (changed.some(({ revision }) => revision <= this.#position))
      throw new DivergedError("its history was rewritten");
    // A key that was made again is deleted first, as it really was.
    const surviving = new Set(
      stored.filter(({ created }) => created <= this.#position).map((each) => this.#keyOf(each)),
    );
    const deleted = [...this.#entries.keys()].filter((key) => !surviving.has(key));
    this.#head = all.find(({ key }) => key === this.#layout.head);
    const newest = this.#revisionWith(changed);
    // A deletion made directly in etcd leaves no revision, and must not reuse one that an object or a watch has.
    const revision = deleted.length > 0 && newest === this.#revision ? position + this.#offset : newest;
    if (revision > this.#revision) for (const progress of this.#progress) progress.skip(revision);
    for (const key of deleted) this.#applyCommit({ key, revision, value: undefined });
    // In order of creation, or an object could come before its namespace and be taken for a leftover.
    for (const each of changed.sort((a, b) => a.created - b.created)) this.#applyCommit(this.#toCommit(each));
    this.#advanceTo(position, revision);
  }

  #has(stored: KeyValue): boolean {
    const known = this.#entries.get(this.#keyOf(stored));
    return known?.revision === stored.revision + this.#offset && stored.value?.equals(known.value) === true;
  }

  #keyOf({ key }: KeyValue): string {
    return key.slice(this.#layout.data.length);
  }

  #toCommit(change: KeyValue): Commit {
    return { key: this.#keyOf(change), revision: change.revision + this.#offset, value: change.value };
  }

  /** A change made directly in etcd has not moved the head key, so the changes' own revisions count too. */
  #revisionWith(changes: readonly KeyValue[]): number {
    const newest = changes.reduce((max, { revision }) => Math.max(max, revision), this.#head?.revision ?? 0);
    return Math.max(this.#revision, newest + this.#offset);
  }

  #applyCommit({ key, revision, value }: Commit): void {
    if (value) this.#entries.set(key, { revision, value });
    else this.#entries.delete(key);
    for (const [folder, listener] of this.#listeners) {
      if (key.startsWith(folder)) listener({ key: key.slice(folder.length), revision, value });
    }
  }

  #advanceTo(position: number, revision: number): void {
    this.#position = position;
    this.#revision = revision;
    for (const progress of this.#progress) progress.advance(revision);
  }
}

/** The store finds a value by its revision, so of two that share one it would serve the wrong one. */
function requireDistinctRevisions(changes: readonly KeyValue[]): void {
  const seen = new Map<number, KeyValue>();
  for (const change of changes) {
    const other = seen.get(change.revision);
    if (other && (other.value || change.value))
      throw new DivergedError(`another program wrote ${change.key} together with other keys`);
    seen.set(change.revision, change);
  }
}
