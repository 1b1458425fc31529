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
import type { Change, Cluster } from "./cluster.ts";
import { decodeJson, decodeObject, encodeJson, keyOf, type ObjectKey } from "./encoding.ts";
import type { FieldIndex } from "./field-index.ts";
import { DEFAULT_HISTORY, History, type HistoryLimits } from "./history.ts";
import { type KeyEntry, KeyMap, type Range } from "./key-map.ts";
import { SharedObjects } from "./shared-objects.ts";
import { StoredChange } from "./stored-change.ts";
import { type JsonEntry, toStoredJson } from "./stored-json.ts";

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
  #history = new History(0, DEFAULT_HISTORY);
  #revision = 0;
  #broken = false;
  #stopTrimming = (): void => {};

  constructor(options: StoreOptions) {
    this.#options = options;
    this.atRest = new AtRest(options.cipher);
  }

  get revision(): number {
    return this.#revision;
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
    const { revision, keys } = await backend.open({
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
    if (cipher) for (const [key, written] of keys) this.atRest.track(key, backend.read(written));
    for (const [key, written] of keys) this.#keys.set(key, written);
    for (const [key, written] of keys) this.#notifyListeners({ key, revision: written, previous: 0, deleted: false });
    this.#stopTrimming = every(clock, MINUTE, () => this.#trim());
  }

  /** Waits until reads and indexes reflect every acknowledged write. Throws a 503 if they cannot. */
  catchUp(): Awaitable<void> {
    this.#requireSound();
    // What arrives during the wait may be the very change that the indexes cannot take.
    return this.#options.backend.catchUp()?.then(() => this.#requireSound());
  }

  get<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : (this.#load(key, revision) as T);
  }

  /** As `get`, for the few objects that many requests consult. The object is shared, and so frozen. */
  getShared<T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string): T | undefined {
    const key = keyOf(resource, namespace, name);
    const revision = this.#keys.get(key);
    return revision === undefined ? undefined : (this.#shared.get(key, revision) as T);
  }

  has(resource: ResourceId, namespace: string, name: string): boolean {
    return this.#keys.get(keyOf(resource, namespace, name)) !== undefined;
  }

  list<T extends KubeObject>(resource: ResourceId<T>, namespace?: string): Iterable<T> {
    return this.range({ resource, namespace, revision: this.#revision }) as Iterable<T>;
  }

  /** The objects as they were at a revision, whatever is written meanwhile. Throws a 410 once its history is gone. */
  range(range: Range): Iterable<KubeObject> {
    return this.#loadEach(this.#keys.entriesIn(range, this.#history), range.revision, this.#load);
  }

  /** As `range`, without parsing. */
  rangeAsJson(range: Range): Iterable<JsonEntry> {
    return this.#loadEach(this.#keys.entriesIn(range, this.#history), range.revision, (key, revision) => ({
      key,
      revision,
      json: decodeJson(this.#read(key, revision), revision),
    }));
  }

  count(range: Range): number {
    let count = 0;
    for (const _ of this.#keys.entriesIn(range, this.#history)) count++;
    return count;
  }

  /** The changes after a revision. Throws a 410 if some of them have left the history. */
  changesAfter(revision: number, limit: number): StoredChange[] {
    this.#history.require(revision);
    const load = (key: string, value: number): KubeObject => {
      this.#history.require(revision);
      return this.#load(key, value);
    };
    return this.#history.after(revision, limit).map((step) => new StoredChange(step, load));
  }

  /**
   * Stores or deletes an object if its revision is still `expected` (0: it does not exist). Resolves to the new
   * revision once the write is durable and indexed, or to undefined if another write came first. A string is an
   * object's `storedJson`.
   */
  async commit(
    where: ObjectKey,
    expected: number,
    object: KubeObject | string | undefined,
  ): Promise<number | undefined> {
    this.#requireSound();
    const key = keyOf(where.resource, where.namespace, where.name);
    const json = typeof object === "object" ? toStoredJson(object) : object;
    const value = json === undefined ? undefined : this.atRest.seal(key, encodeJson(json));
    return this.#options.backend.commit({ key, expected, value });
  }

  async close(): Promise<void> {
    this.#stopTrimming();
    await this.#options.backend.close();
  }

  readonly #load = (key: string, revision: number): KubeObject => decodeObject(this.#read(key, revision), revision);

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
      this.#notifyListeners(step, (_, wanted) =>
        value && wanted === revision ? decodeObject(this.atRest.open(key, value), revision) : this.#load(key, wanted),
      );
    } catch (thrown) {
      // An index that missed a change could go on allowing what was taken away.
      this.#broken = true;
      this.#options.log.error("an index failed; refusing all requests", { key, error: messageOf(thrown) });
    }
    this.#trim();
  }

  #notifyListeners(step: ConstructorParameters<typeof StoredChange>[0], load = this.#load): void {
    const change = new StoredChange(step, load);
    this.#keys.indexOf(change.resource)?.apply(change);
    for (const listener of this.#listeners.get(change.resource) ?? []) listener(change);
    for (const listener of this.#listenersToAll) listener(change);
  }

  #trim(): void {
    const unneeded = this.#history.trim(this.#options.clock.now());
    if (unneeded.length > 0) this.#options.backend.release(unneeded);
  }
}
