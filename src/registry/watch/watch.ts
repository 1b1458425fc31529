// One open watch.
// Upstream: k8s.io/apiserver/pkg/storage/cacher/cache_watcher.go.
import { every, MINUTE } from "../../base/clock.ts";
import { internalError, StatusError } from "../../model/status.ts";
import type { StoredChange } from "../../store/stored-change.ts";
import { selectObjects } from "../list.ts";
import type { Registry, RequestContext } from "../request-context.ts";
import { parseSelection, type Selection } from "../selection.ts";
import { bookmark, toWatchEvent, type WatchEvent } from "./events.ts";
import type { Subscriber, WatchHub } from "./hub.ts";
import { parseWatchOptions, type WatchOptions } from "./options.ts";

/** A watcher that falls this far behind is dropped. It loses nothing: it resumes from the last version that it read. */
const MAX_BUFFERED_CHARACTERS = 16 * 2 ** 20;
const CHUNK_CHARACTERS = 64 * 1024;
const HISTORY_AT_ONCE = 500;

/** One open watch, as chunks of encoded events: what exists, then the history, then changes as they are committed. */
export class Watch implements Subscriber, AsyncIterable<string> {
  /** Resolves when nothing more will be added. A client that is not reading by then need not be waited for. */
  readonly ended: Promise<void>;
  readonly #registry: Registry;
  readonly #hub: WatchHub;
  readonly #ctx: RequestContext;
  readonly #encode: (event: WatchEvent) => string;
  readonly #selection: Selection;
  readonly #options: WatchOptions;
  readonly #cleanups: (() => void)[] = [];
  #buffered = "";
  #errorEvent = "";
  #open = true;
  #live = false;
  #wake = (): void => {};

  /** Throws if the query is not one of a watch. */
  constructor(
    registry: Registry,
    hub: WatchHub,
    ctx: RequestContext,
    query: URLSearchParams,
    encode: (event: WatchEvent) => string,
  ) {
    this.#registry = registry;
    this.#hub = hub;
    this.#ctx = ctx;
    this.#encode = encode;
    this.#selection = parseSelection(ctx, query);
    this.#options = parseWatchOptions(registry, query);
    this.ended = new Promise((resolve) => this.#cleanups.push(resolve));
    this.#cleanups.push(
      hub.keepAuthorized(this),
      registry.clock.after(this.#options.milliseconds, () => this.cancel()),
    );
  }

  async *[Symbol.asyncIterator](): AsyncIterator<string> {
    try {
      for await (const chunk of this.#chunks()) {
        // The events were committed before this check, so none of them came after the end of the caller's access.
        await this.#ctx.caller.reauthorize();
        yield chunk;
      }
    } catch (thrown) {
      this.fail(thrown);
    } finally {
      this.cancel();
    }
    if (this.#errorEvent) yield this.#errorEvent;
  }

  /** Ends the watch after the events that it already has. */
  cancel(): void {
    this.#addBookmark();
    this.#close();
  }

  offer(change: StoredChange): void {
    try {
      this.#add(toWatchEvent(change, this.#ctx.kind, this.#selection));
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  fail(thrown: unknown): void {
    const error = thrown instanceof StatusError ? thrown : internalError("the watch failed: list again");
    this.#errorEvent ||= this.#encode({ type: "ERROR", object: error.toStatus() });
    this.#drop();
  }

  async reauthorize(): Promise<void> {
    const { caller, kind } = this.#ctx;
    const { group, version, plural } = kind.type;
    try {
      if (this.#registry.catalog.find(group, version, plural) !== kind) this.cancel();
      else await caller.reauthorize();
    } catch (thrown) {
      this.fail(thrown);
    }
  }

  async *#chunks(): AsyncIterable<string> {
    const { store, clock } = this.#registry;
    const { kind } = this.#ctx;
    let { revision } = this.#options;
    if (this.#options.initialEvents) yield* this.#initialChunks(revision);
    while (this.#open && revision < store.revision) {
      const changes = store.changesAfter(revision, HISTORY_AT_ONCE);
      revision = changes.at(-1)?.revision ?? store.revision;
      yield* this.#inChunks(changes, (change) => toWatchEvent(change, kind, this.#selection));
      if (changes.length === HISTORY_AT_ONCE) await new Promise(setImmediate);
    }
    if (!this.#open) return;
    // Nothing was awaited since the loop's last test, so no commit lies between the history and the subscription.
    this.#cleanups.push(
      this.#hub.subscribe(this, kind.storage.resource, this.#selection),
      every(clock, MINUTE, () => this.#addBookmark()),
    );
    this.#live = true;
    while (this.#open || this.#buffered) {
      if (!this.#buffered) await new Promise<void>((resolve) => (this.#wake = resolve));
      const chunk = this.#buffered;
      this.#buffered = "";
      if (chunk) yield chunk;
    }
  }

  async *#initialChunks(revision: number): AsyncIterable<string> {
    const { kind } = this.#ctx;
    const range = { resource: kind.storage.resource, namespace: this.#selection.namespace, revision };
    yield* this.#inChunks(selectObjects(this.#registry, this.#ctx, range, this.#selection), (object) => ({
      type: "ADDED",
      object,
    }));
    if (this.#open && this.#options.marksEndOfInitialEvents) yield this.#encode(bookmark(kind, revision, true));
  }

  /** Other requests get their turn between the chunks. */
  async *#inChunks<T>(items: Iterable<T>, toEvent: (item: T) => WatchEvent | undefined): AsyncIterable<string> {
    let chunk = "";
    for (const item of items) {
      const event = toEvent(item);
      if (event) chunk += this.#encode(event);
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = "";
      await new Promise(setImmediate);
      if (!this.#open) return;
    }
    if (chunk) yield chunk;
  }

  #addBookmark(): void {
    if (this.#live && this.#options.bookmarks) this.#add(bookmark(this.#ctx.kind, this.#registry.store.revision));
  }

  #add(event: WatchEvent | undefined): void {
    if (!event || !this.#open) return;
    if (this.#buffered.length > MAX_BUFFERED_CHARACTERS) this.#drop();
    else this.#buffered += this.#encode(event);
    this.#wake();
  }

  #drop(): void {
    this.#buffered = "";
    this.#close();
  }

  #close(): void {
    this.#open = false;
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
    this.#wake();
  }
}
