// A replica's in-memory copy of its data in etcd.
import type { Commit, Progress } from "../backend.ts";
import { requireContinuity } from "./continuity.ts";
import { type Format, isReadableAs, type KeyLayout } from "./layout.ts";
import type { KeyValue } from "./messages.ts";

export interface StoredValue {
  readonly revision: number;
  readonly value: Uint8Array;
  /** etcd's count of the key's puts. */
  readonly version: number;
}

/** A reason why the events up to a revision of etcd may have hidden a gap. */
export interface Doubt {
  readonly since: number;
  /** If the reason is that the head was removed: when, and the last one that was seen before. */
  readonly removedAt?: number;
  readonly lastHead?: KeyValue;
}

/** etcd no longer holds the history that this replica has followed. */
export class DivergedError extends Error {}

/**
 * What lies under `data/` as of one revision of etcd, and the feed of its changes. It is given etcd's keys and
 * revisions, and gives out the store's.
 */
export class LocalCopy {
  readonly #layout: KeyLayout;
  readonly #format: Format;
  readonly #offset: number;
  readonly #entries = new Map<string, StoredValue>();
  readonly #listeners: [folder: string, listener: (commit: Commit) => void][] = [];
  readonly #progress: Progress[] = [];
  #head: KeyValue;
  #resumed: KeyValue;
  #doubts: readonly Doubt[] = [];
  /** Up to this revision of etcd, the copy is known to have every put. */
  #vouched = 0;
  #position = 0;
  #revision = 0;

  constructor(layout: KeyLayout, format: Format) {
    this.#layout = layout;
    this.#format = format;
    this.#offset = format.offset;
    this.#head = absent(layout.head, 0);
    this.#resumed = absent(layout.resumed, 0);
  }

  /** The revision of etcd that this is a copy of. */
  get position(): number {
    return this.#position;
  }

  /** The last event of the head key, which has no value if the key is gone. */
  get head(): KeyValue {
    return this.#head;
  }

  get resumed(): KeyValue {
    return this.#resumed;
  }

  get doubts(): readonly Doubt[] {
    return this.#doubts;
  }

  get isInDoubt(): boolean {
    return this.#doubts.length > 0;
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

  /** Notes that the watch was broken off. */
  doubt(): void {
    this.#doubts = [...this.#doubts.filter(({ lastHead }) => lastHead), { since: this.#position }];
  }

  settle(doubts: readonly Doubt[]): void {
    this.#doubts = this.#doubts.filter((doubt) => !doubts.includes(doubt));
  }

  /** Notes that `data/` is known not to have changed up to this revision of etcd. */
  standAt(revision: number): void {
    this.#advanceTo(this.#position, Math.max(this.#revision, revision + this.#offset));
  }

  /** The events must cover whole revisions. If they show a gap, none of them is applied. */
  apply(events: readonly KeyValue[]): void {
    const { format, head, resumed, data } = this.#layout;
    if (events.some(({ key, value }) => key === format && !isReadableAs(this.#format, value)))
      throw new DivergedError("its data was removed or replaced");
    const changes = events.filter(({ key }) => key.startsWith(data));
    requireDistinctRevisions(changes);
    requireContinuity(events, { position: this.#position, versionOf: (key) => this.#versionOf(key) }, this.#layout);
    for (const event of events) {
      if (event.key === head) this.#moveHead(event);
      else if (event.key === resumed) this.#resumed = event;
    }
    for (const change of changes) this.#applyCommit(this.#toCommit(change), change.version);
    this.#advanceTo(events.at(-1)?.revision ?? this.#position, this.#revisionWith(changes));
  }

  /** Replaces the copy with all the keys at a later revision, when events in between were missed. */
  replace(all: readonly KeyValue[], position: number): void {
    const stored = all.filter(({ key }) => key.startsWith(this.#layout.data));
    requireDistinctRevisions(stored);
    const changed = stored.filter((each) => !this.#has(each));
    if (changed.some(({ revision }) => revision <= this.#vouched)) throw new DivergedError("its history was rewritten");
    // A key that was made again is deleted first, as it really was.
    const surviving = new Set(stored.filter((each) => this.#survives(each)).map((each) => this.#keyOf(each)));
    const deleted = [...this.#entries.keys()].filter((key) => !surviving.has(key));
    const mark = (name: string): KeyValue => all.find(({ key }) => key === name) ?? absent(name, position);
    [this.#head, this.#resumed] = [mark(this.#layout.head), mark(this.#layout.resumed)];
    [this.#doubts, this.#vouched] = [[], this.#head.value ? this.#head.revision : position];
    const newest = this.#revisionWith(changed);
    // A deletion made directly in etcd leaves no revision, and must not reuse one that an object or a watch has.
    const hasChanged = deleted.length + changed.length > 0;
    const revision = hasChanged && newest === this.#revision ? position + this.#offset : newest;
    if (hasChanged || revision > this.#revision) for (const progress of this.#progress) progress.skip(revision);
    for (const key of deleted) this.#applyCommit({ key, revision, value: undefined }, 0);
    // In order of creation, or an object could come before its namespace and be taken for a leftover.
    for (const each of changed.sort((a, b) => a.created - b.created))
      this.#applyCommit(this.#toCommit(each), each.version);
    this.#advanceTo(position, revision);
  }

  #moveHead(event: KeyValue): void {
    const { revision: since, value, version } = event;
    if (!value) this.#doubts = [...this.#doubts, { since, removedAt: since, lastHead: this.#head }];
    else if (version === 1) this.#doubts = [...this.#doubts, { since }];
    else if (!this.isInDoubt) this.#vouched = since;
    this.#head = event;
  }

  #versionOf(key: string): number | undefined {
    const { head, resumed, data } = this.#layout;
    if (key.startsWith(data)) return this.#entries.get(key.slice(data.length))?.version ?? 0;
    if (key === head) return this.#head.version;
    return key === resumed ? this.#resumed.version : undefined;
  }

  #survives(stored: KeyValue): boolean {
    return stored.created + this.#offset <= (this.#entries.get(this.#keyOf(stored))?.revision ?? 0);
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
    const newest = changes.reduce((max, { revision }) => Math.max(max, revision), this.#head.revision);
    return Math.max(this.#revision, newest + this.#offset);
  }

  #applyCommit({ key, revision, value }: Commit, version: number): void {
    if (value) this.#entries.set(key, { revision, value, version });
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

/** Whether two sightings of a key agree. A key that is gone may be given as its deletion. */
export function isSame(a: KeyValue | undefined, b: KeyValue | undefined): boolean {
  return a?.value && b?.value ? a.revision === b.revision && a.value.equals(b.value) : !a?.value && !b?.value;
}

function absent(key: string, revision: number): KeyValue {
  return { key, value: undefined, revision, created: 0, version: 0 };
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
