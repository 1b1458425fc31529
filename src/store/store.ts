// Objects with revisions, and one ordered feed of their changes.
// Upstream: k8s.io/apiserver/pkg/storage/interfaces.go.
import type { Awaitable } from "../base/async.ts";
import { type Clock, every, MINUTE } from "../base/clock.ts";
import type { Log } from "../base/log.ts";
import { messageOf } from "../base/usage-error.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { unavailable } from "../model/status.ts";
import { AtRest } from "./at-rest.ts";
import type { Backend, Commit } from "./backend.ts";
import type { Cipher } from "./cipher.ts";
import type { Change, Cluster, SmallMetadata } from "./cluster.ts";
import { decodeJson, decodeObject, encodeJson, keyOf, type ObjectKey } from "./encoding.ts";
import type { FieldIndex } from "./field-index.ts";
import { DEFAULT_HISTORY, History, type HistoryLimits, type Step } from "./history.ts";
import { type KeyEntry, KeyMap, type Range } from "./key-map.ts";
import { SharedObjects } from "./shared-objects.ts";
import { StoredChange } from "./stored-change.ts";
import { toStoredJson } from "./stored-json.ts";
import { StoredMetadata } from "./stored-metadata.ts";
import { StoredValue, type ValueReader } from "./stored-value.ts";

export interface StoreOptions {
  readonly backend: Backend;
  readonly clock: Clock;
  readonly log: Log;
  readonly history?: HistoryLimits;
  readonly cipher?: Cipher;
}

type Listener = (change: StoredChange) => void;

/** The heap holds only keys; values stay in the backend as bytes. */
export class Store implements Cluster {
  readonly atRest: AtRest;
  readonly #options: StoreOptions;
  readonly #keys = new KeyMap();
  readonly #listeners = new Map<string, Listener[]>();
  readonly #listenersToAll: Listener[] = [];
  readonly #gapListeners: (() => void)[] = [];
  readonly #shared = new SharedObjects((key, revision) => this.#read(key, revision));
  readonly #metadata = new StoredMetadata();
  readonly #values = this.#buildReader((_, revision) => this.#options.backend.read(revision));
  /** Who writes each key whose commit is under way. */
  readonly #authors = new Map<string, string>();
  #history = new History(0, DEFAULT_HISTORY);
  #revision = 0;
  #broken = false;
  #changeInFeed: Change | undefined;
  #stopTrimming = (): void => {};

  constructor(options: StoreOptions) {
    this.#options = options;
    this.atRest = new AtRest(options.cipher);
  }

  get revision(): number {
    return this.#revision;
  }

  /** The change that the listeners are being given at this moment. */
  get changeInFeed(): Change | undefined {
    return this.#changeInFeed;
  }

  get isEmpty(): boolean {
    return this.#keys.size === 0;
  }

  follow<T extends KubeObject>(resource: ResourceId<T>, listener: (change: Change<T>) => void): void {
    this.#listeners.set(resource, [...(this.#listeners.get(resource) ?? []), listener as (change: Change) => void]);
  }

  /** As `follow`, for every resource. These listeners run last, so the indexes are current when they do. */
  followAll(listener: Listener): void {
    this.#listenersToAll.push(listener);
  }

  /** Calls the listener when commits were missed. The feed then gives their net effect, which is enough for an index. */
  onGap(listener: () => void): void {
    this.#gapListeners.push(listener);
  }

  /** Lists and watches that select one value of this field then read only those objects. One field per resource. */
  indexBy<T extends KubeObject>(resource: ResourceId<T>, field: string, read: (object: T) => string): void {
    this.#keys.indexBy(resource, field, read as (object: KubeObject) => string);
  }

  indexOf(resource: ResourceId): FieldIndex | undefined {
    return this.#keys.indexOf(resource);
  }

  /** Loads what is stored and gives it to the listeners. */
  async start(): Promise<void> {
    const { backend, cipher, clock, history = DEFAULT_HISTORY } = this.#options;
    const { revision, keys, isChecked } = await backend.open({
      revisionOf: (key) => this.#keys.get(key) ?? 0,
      apply: (commit) => this.#apply(commit),
      advance: (reached) => {
        this.#revision = reached;
      },
      skip: (reached) => {
        this.#revision = reached;
        this.#history.skipTo(reached);
        for (const listener of this.#gapListeners) listener();
      },
    });
    this.#revision = revision;
    this.#history = new History(revision, history);
    if (cipher || !isChecked) for (const [key, written] of keys) this.atRest.track(key, backend.read(written));
    for (const [key, written] of keys) this.#keys.set(key, written);
    for (const [key, written] of keys) this.#notifyListeners({ key, revision: written, previous: 0, deleted: false });
    this.#stopTrimming = every(clock, MINUTE, () => this.#trim());
  }

  /** Waits until reads and indexes reflect every acknowledged write, or all up to a revision. Throws a 503 if they cannot. */
  catchUp(upTo?: number): Awaitable<void> {
    this.#requireSound();
    // What arrives during the wait may be the very change that the indexes cannot take.
    return this.#options.backend.catchUp(upTo)?.then(() => this.#requireSound());
  }

  get<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : (this.#values.object(key, revision) as T);
  }

  /** As `get`, for the few objects that many requests consult. The object is shared, and so frozen. */
  getShared<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : (this.#shared.get(key, revision) as T);
  }

  /** Costs no parse of the object's content, annotations or managed fields. */
  getMetadata(resource: ResourceId, namespace: string, name: string): SmallMetadata | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : this.#values.metadata(key, revision);
  }

  has(resource: ResourceId, namespace: string, name: string): boolean {
    return this.#keys.get(keyOf(resource, namespace, name)) !== undefined;
  }

  /** The keys as they are now, whatever is written meanwhile. No value is read. */
  keysOf(resource: ResourceId, namespace?: string): Iterable<KeyEntry> {
    return this.#keys.entriesIn({ resource, namespace, revision: this.#revision }, this.#history);
  }

  revisionOf(key: string): number | undefined {
    return this.#keys.get(key);
  }

  /** The size of what is stored under a key, or 0. */
  bytesOf(key: string): number {
    const revision = this.#keys.get(key);
    return revision === undefined ? 0 : this.#options.backend.read(revision).length;
  }

  list<T extends KubeObject>(resource: ResourceId<T>, namespace?: string): Iterable<T> {
    return this.range({ resource, namespace, revision: this.#revision }) as Iterable<T>;
  }

  /** The objects as they were at a revision, whatever is written meanwhile. Throws a 410 once its history is gone. */
  range(range: Range): Iterable<KubeObject> {
    return this.#loadEach(this.#keys.entriesIn(range, this.#history), range.revision, this.#values.object);
  }

  /** As `range`, with nothing read yet. It can be walked again, and holds only keys. */
  values(range: Range): Iterable<StoredValue> {
    const entries = this.#keys.entriesIn(range, this.#history);
    const reader = this.#readerAsOf(range.revision);
    return {
      *[Symbol.iterator](): Iterator<StoredValue> {
        for (const [key, revision] of entries) yield new StoredValue(key, revision, reader);
      },
    };
  }

  /** As `get`, with nothing read yet. */
  getValue(resource: ResourceId, namespace: string, name: string): StoredValue | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : this.valueAt(key, revision, this.#revision);
  }

  /** What a revision wrote. It can be read while it is current, or the history reaches back to `asOf`. */
  valueAt(key: string, revision: number, asOf: number): StoredValue {
    return new StoredValue(key, revision, this.#readerAsOf(asOf));
  }

  /** Throws a 410 unless every change after the revision is still known. */
  requireHistory(revision: number): void {
    this.#history.require(revision);
  }

  count(range: Range): number {
    let count = 0;
    for (const _ of this.#keys.entriesIn(range, this.#history)) count++;
    return count;
  }

  /** The changes after a revision. Throws a 410 if some of them have left the history. */
  changesAfter(revision: number, limit: number): Step[] {
    this.#history.require(revision);
    return this.#history.after(revision, limit);
  }

  /**
   * Stores or deletes an object if its revision is still `expected` (0: it does not exist). Resolves to the new
   * revision once the write is durable and indexed, or to undefined if another write came first. A string is an
   * object's `storedJson`. A fenced write also fails if another replica has made one that is not yet in the indexes.
   */
  async commit(
    where: ObjectKey,
    expected: number,
    object: KubeObject | string | undefined,
    author?: string,
    isFenced = false,
  ): Promise<number | undefined> {
    this.#requireSound();
    const key = keyOf(where.resource, where.namespace, where.name);
    const json = typeof object === "object" ? toStoredJson(object) : object;
    const value = json === undefined ? undefined : this.atRest.seal(key, encodeJson(json));
    const write = { key, expected, value, fence: isFenced ? this.#revision : undefined };
    // Of several writes that race for a key, the first is the one that can win.
    if (author === undefined || this.#authors.has(key)) return this.#options.backend.commit(write);
    this.#authors.set(key, author);
    try {
      return await this.#options.backend.commit(write);
    } finally {
      this.#authors.delete(key);
    }
  }

  async close(): Promise<void> {
    this.#stopTrimming();
    await this.#options.backend.close();
  }

  #readerAsOf(asOf: number): ValueReader {
    return this.#buildReader((key, revision) => {
      if (!this.#history.has(asOf) && this.#keys.get(key) !== revision) this.#history.require(asOf);
      return this.#options.backend.read(revision);
    });
  }

  /** `stored` gives a value as the backend has it. */
  #buildReader(stored: (key: string, revision: number) => Uint8Array): ValueReader {
    const read = (key: string, revision: number): Uint8Array => this.atRest.open(key, stored(key, revision));
    const json = (key: string, revision: number): string => decodeJson(read(key, revision), revision);
    return {
      size: (key, revision) => stored(key, revision).length,
      json,
      object: (key, revision) => decodeObject(read(key, revision), revision),
      metadata: (key, revision) => this.#metadata.get(revision, () => json(key, revision)),
    };
  }

  #read(key: string, revision: number): Uint8Array {
    return this.atRest.open(key, this.#options.backend.read(revision));
  }

  *#loadEach<T>(entries: Iterable<KeyEntry>, asOf: number, load: (key: string, revision: number) => T): Iterable<T> {
    for (const entry of entries) {
      this.#history.require(asOf);
      yield load(entry[0], entry[1]);
    }
  }

  #requireSound(): void {
    if (this.#broken) throw unavailable("the server's indexes no longer follow its store: see its log");
  }

  #apply({ revision, key, value }: Commit): void {
    const previous = this.#keys.get(key) ?? 0;
    if (value) this.#keys.set(key, revision);
    else this.#keys.delete(key);
    // The net effect of a gap comes with revisions whose history is gone, and a listener may list.
    this.#revision = Math.max(this.#revision, revision);
    const bytes = previous && this.#options.backend.read(previous).length;
    const step = { revision, key, previous, deleted: !value, time: this.#options.clock.now(), bytes };
    this.#history.add(step);
    try {
      this.atRest.track(key, value);
      // Reading the new value back would map its pages into memory.
      this.#notifyListeners(
        step,
        this.#buildReader((_, wanted) => (value && wanted === revision ? value : this.#options.backend.read(wanted))),
      );
    } catch (thrown) {
      // An index that missed a change could go on allowing what was taken away.
      this.#broken = true;
      this.#options.log.error("an index failed; refusing all requests", { key, error: messageOf(thrown) });
    }
    this.#trim();
  }

  #notifyListeners(step: ConstructorParameters<typeof StoredChange>[0], values = this.#values): void {
    const change = new StoredChange(step, values, this.#authors.get(step.key));
    this.#keys.indexOf(change.resource)?.apply(change);
    this.#changeInFeed = change;
    for (const listener of this.#listeners.get(change.resource) ?? []) listener(change);
    for (const listener of this.#listenersToAll) listener(change);
    this.#changeInFeed = undefined;
  }

  #trim(): void {
    const unneeded = this.#history.trim(this.#options.clock.now());
    this.#metadata.forget(unneeded);
    if (unneeded.length > 0) this.#options.backend.release(unneeded);
  }
}
