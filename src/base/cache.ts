// The bounded in-memory cache, and the form of it that loads what it lacks.
// Upstream: k8s.io/apimachinery/pkg/util/cache/lruexpirecache.go.
import { LRUCache } from "lru-cache";
import type { Awaitable } from "./async.ts";
import { type Clock, systemClock } from "./clock.ts";

const NEVER = Number.POSITIVE_INFINITY;

/** Evicts the least recently used entry. Keys are held as they are, so hash one that is secret or long. */
export class Cache<V> {
  // The library's `max` is fixed and allocated up front, and its `ttl` outlasts its last millisecond and ignores a
  // start at time 0. So it keeps the order of use, and the bound and the expiry are applied here.
  readonly #entries = new LRUCache<string, { readonly value: V; readonly expires: number }>({
    maxSize: Number.MAX_SAFE_INTEGER,
    sizeCalculation: () => 1,
  });
  readonly #maxEntries: () => number;
  readonly #clock: Clock;

  /** A function lets the bound follow the size of the cluster. It is called at each `set`. */
  constructor(maxEntries: number | (() => number), clock: Clock = systemClock) {
    this.#maxEntries = typeof maxEntries === "number" ? () => maxEntries : maxEntries;
    this.#clock = clock;
  }

  /** Counts as a use, but does not extend the entry's lifetime. */
  get(key: string): V | undefined {
    const entry = this.#entries.get(key);
    if (!entry || entry.expires === NEVER || this.#clock.now() < entry.expires) return entry?.value;
    this.#entries.delete(key);
    return undefined;
  }

  /** `ttl` is in milliseconds. Unless it is positive, the key is left without a value. */
  set(key: string, value: V, ttl = NEVER): void {
    if (ttl > 0) this.#entries.set(key, { value, expires: this.#clock.now() + ttl });
    else this.#entries.delete(key);
    const maxEntries = this.#maxEntries();
    while (this.#entries.size > maxEntries) this.#entries.pop();
  }

  /** Returns whether the key had an entry. */
  delete(key: string): boolean {
    return this.#entries.delete(key);
  }
}

export interface LoadingCacheOptions<V> {
  readonly clock: Clock;
  /** Bounds the cached values, and separately the loads in flight. */
  readonly maxEntries: number;
  /** For how many milliseconds a value is cached. With 0 it is not cached. */
  readonly ttlOf: (value: V) => number;
  /** Gives every miss a load of its own, so that nobody gets an answer that was asked for before they came. */
  readonly unshared?: boolean;
}

/** A `Cache` of another server's answers. A failure is never cached. */
export class LoadingCache<V extends NonNullable<unknown>> {
  readonly #options: LoadingCacheOptions<V>;
  readonly #cache: Cache<V>;
  readonly #sharedLoads = new Map<string, Promise<V>>();
  #inFlight = 0;

  constructor(options: LoadingCacheOptions<V>) {
    this.#options = options;
    this.#cache = new Cache(options.maxEntries, options.clock);
  }

  /** A hit is returned without a promise. Concurrent misses of one key share one call of `load`. */
  get(key: string, load: () => Promise<V>): Awaitable<V> {
    return this.#cache.get(key) ?? this.#sharedLoads.get(key) ?? this.#load(key, load);
  }

  async #load(key: string, load: () => Promise<V>): Promise<V> {
    const { maxEntries, ttlOf, unshared } = this.#options;
    if (this.#inFlight >= maxEntries) throw new Error("too many requests are waiting for an answer");
    const loading = load();
    if (!unshared) this.#sharedLoads.set(key, loading);
    this.#inFlight++;
    try {
      const value = await loading;
      const ttl = ttlOf(value);
      if (ttl > 0) this.#cache.set(key, value, ttl);
      return value;
    } finally {
      this.#sharedLoads.delete(key);
      this.#inFlight--;
    }
  }
}
