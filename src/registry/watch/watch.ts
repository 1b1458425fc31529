// One open watch.
// Upstream: k8s.io/apiserver/pkg/storage/cacher/cache_watcher.go.
import type { Awaitable } from "../../base/async.ts";
import { every, MINUTE } from "../../base/clock.ts";
import { internalError, StatusError } from "../../model/status.ts";
import { keyRange } from "../../store/encoding.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import type { Selection } from "../selection.ts";
import { bookmark, toWatchEvent, type WatchEvent, type WatchedChange } from "./events.ts";
import type { Subscriber, WatchHub } from "./hub.ts";
import { parseWatchOptions, type WatchOptions } from "./options.ts";
import type { Link, Topic } from "./topic.ts";

const HISTORY_AT_ONCE = 100;

/** Says that the watch is about to wait for a change, so what it has given should be sent. */
export const IDLE = Symbol("idle");

/**
 * What exists, then the history, then changes as they are committed. A watch buffers nothing: it has a place in its
 * topic, and reads the values from the store when their turn comes.
 */
export class Watch implements Subscriber {
  /** Resolves when nothing more will be added. A client that is not reading by then need not be waited for. */
  readonly ended: Promise<void>;
  readonly #registry: Registry;
  readonly #ctx: RequestContext;
  readonly #selection: Selection;
  readonly #options: WatchOptions;
  readonly #keys: { readonly from: string; readonly to: string };
  readonly #topic: Topic;
  /** The topic has the changes after this revision, and the history those up to it. */
  readonly #subscribedAt: number;
  readonly #cleanups: (() => void)[] = [];
  #place: Link;
  /** The revision at which the watch was ended. */
  #endedAt: number | undefined;
  #error: StatusError | undefined;
  #bookmarkIsDue = false;
  #resume: (() => void) | undefined;

  /** Throws if the query is not one of a watch. */
  constructor(registry: Registry, hub: WatchHub, ctx: RequestContext, selection: Selection, query: URLSearchParams) {
    const { store, clock } = registry;
    this.#registry = registry;
    this.#ctx = ctx;
    this.#selection = selection;
    this.#options = parseWatchOptions(registry, query);
    const { topic, unsubscribe } = hub.subscribe(ctx.kind.storage.resource, this.#selection);
    this.#keys = keyRange(ctx.kind.storage.resource, this.#selection.namespace);
    this.#topic = topic;
    this.#place = topic.last;
    this.#subscribedAt = store.revision;
    this.ended = new Promise((resolve) => this.#cleanups.push(resolve));
    this.#cleanups.push(
      unsubscribe,
      hub.keepAuthorized(this),
      clock.after(this.#options.milliseconds, () => this.cancel()),
    );
    if (this.#options.bookmarks) this.#cleanups.push(every(clock, MINUTE, () => this.#requestBookmark()));
  }

  /** Why the watch failed. It then gives no more events, and those that are not yet sent must be dropped. */
  get error(): StatusError | undefined {
    return this.#error;
  }

  /** No event so far is of a later revision. */
  get newestRevision(): number {
    return this.#registry.store.revision;
  }

  get isOpen(): boolean {
    return this.#endedAt === undefined;
  }

  /** Each step is short, and gives undefined if it found no event. The reader pauses between steps, and checks access. */
  async *events(): AsyncIterable<WatchEvent | typeof IDLE | undefined> {
    const { store } = this.#registry;
    if (this.#options.initialEvents) yield* this.#initialEvents();
    if (this.#options.revision < this.#subscribedAt) yield* this.#history();
    while (!this.#error) {
      const change = this.#place.next?.change;
      if (change && change.revision <= (this.#endedAt ?? change.revision)) {
        this.#place = this.#place.next as Link;
        yield await this.#eventFor(change);
      } else if (this.#bookmarkIsDue) {
        this.#bookmarkIsDue = false;
        yield bookmark(this.#ctx.kind, this.#endedAt ?? store.revision);
      } else if (this.isOpen) {
        yield IDLE;
        await this.#sleep();
        yield undefined;
      } else return;
    }
  }

  /** Ends the watch after the changes that are committed by now. */
  cancel(): void {
    if (!this.isOpen) return;
    this.#endedAt = this.#registry.store.revision;
    this.#topic.forget(this.#wake);
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
    this.#requestBookmark();
  }

  fail(thrown: unknown): void {
    this.#error ??= thrown instanceof StatusError ? thrown : internalError("the watch failed: list again");
    this.#place = {};
    this.cancel();
  }

  async reauthorize(asOf?: number): Promise<void> {
    const { caller, kind } = this.#ctx;
    const { group, version, plural } = kind.type;
    try {
      // A watcher that has stopped reading would otherwise keep every later link of its topic in memory.
      if (this.#place.next) this.#registry.store.requireHistory(this.#place.next.change.revision - 1);
      if (this.#registry.catalog.find(group, version, plural) !== kind) this.cancel();
      else await caller.reauthorize(asOf);
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  async *#initialEvents(): AsyncIterable<WatchEvent | undefined> {
    const { kind } = this.#ctx;
    const { revision } = this.#options;
    const { namespace, name, fields } = this.#selection;
    const range = { resource: kind.storage.resource, namespace, name, fields, revision };
    for (const value of this.#registry.store.values(range)) {
      if (this.#error) return;
      const isSelected = await this.#selection.selects(value);
      yield isSelected ? { type: "ADDED", value, revision: value.revision, isShared: false } : undefined;
    }
    if (this.#options.marksEndOfInitialEvents) yield bookmark(kind, revision, true);
  }

  async *#history(): AsyncIterable<WatchEvent | undefined> {
    const { store } = this.#registry;
    for (let { revision } = this.#options; revision < this.#subscribedAt; ) {
      const steps = store.changesAfter(revision, HISTORY_AT_ONCE);
      for (const step of steps) {
        if (this.#error || step.revision > this.#subscribedAt) return;
        if (this.#covers(step)) yield await this.#eventFor(step);
      }
      revision = steps.at(-1)?.revision ?? this.#subscribedAt;
      yield undefined;
    }
  }

  /** The history, and a topic of one field's value, also have objects that the caller may not see. */
  #covers({ key }: WatchedChange): boolean {
    return key >= this.#keys.from && key < this.#keys.to;
  }

  #eventFor(change: WatchedChange): Awaitable<WatchEvent | undefined> {
    return this.#covers(change) ? toWatchEvent(this.#registry.store, change, this.#selection) : undefined;
  }

  /** Returns at once if something came while the events were sent. */
  #sleep(): Promise<void> | undefined {
    if (this.#place.next || this.#bookmarkIsDue || !this.isOpen) return undefined;
    this.#topic.sleep(this.#wake);
    return new Promise((resolve) => (this.#resume = resolve));
  }

  #requestBookmark(): void {
    this.#bookmarkIsDue = this.#options.bookmarks;
    this.#wake();
  }

  readonly #wake = (): void => this.#resume?.();
}
