// What lists and watches derive from stored values: made once for all who ask, and for a large object in steps.
import { LRUCache } from "lru-cache";
import type { Awaitable } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import { OneAtATime } from "../base/one-at-a-time.ts";
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import type { KubeObject } from "../model/objects.ts";
import type { StoredValue } from "../store/stored-value.ts";
import type { ServedKind } from "./catalog.ts";

/** Work that can pause at each `yield`. It may wait long at the first, so it must hold nothing large by then. */
export type Steps<T> = Generator<void, T>;

/** One way to derive something from a value. */
export interface Derivation<T> {
  /** The same for all who get the same result from the same value. */
  readonly id: string;
  make(value: StoredValue): Steps<T>;
  bytesOf(result: T): number;
}

/** The densest object of this size is parsed, converted and written out in about 40 ms. */
export const MAX_BYTES_IN_ONE_STEP = 256 * 1024;
const MAX_CACHED_BYTES = 32 * 2 ** 20;
const ENTRY_BYTES = 200;
/** While a large object is worked on, others wait for it, so it must not queue behind the other work of its user. */
const ACCOUNT = "system:large-objects";

/** Results that are all forgotten together, which also keeps the ages in a Table current. */
class BriefCache {
  readonly #results = new LRUCache<string, NonNullable<unknown>>({ maxSize: MAX_CACHED_BYTES });
  readonly #clock: Clock;
  readonly #lifetime: number;
  #willClear = false;

  constructor(clock: Clock, lifetime: number) {
    this.#clock = clock;
    this.#lifetime = lifetime;
  }

  get(key: string): unknown {
    return this.#results.get(key);
  }

  set(key: string, result: NonNullable<unknown>, size: number): void {
    this.#results.set(key, result, { size });
    if (!this.#willClear) this.#clock.after(this.#lifetime, this.#clear);
    this.#willClear = true;
  }

  readonly #clear = (): void => {
    this.#results.clear();
    this.#willClear = false;
  };
}

export class SharedReads {
  readonly #quick: BriefCache;
  /** What took several steps is kept apart and for longer, or a busy server would make it again for each watcher. */
  readonly #costly: BriefCache;
  readonly #ofEachUser = new OneAtATime();
  readonly #ofAll = new OneAtATime();

  constructor(clock: Clock) {
    this.#quick = new BriefCache(clock, SECOND);
    this.#costly = new BriefCache(clock, 10 * SECOND);
  }

  /** The result, if somebody has just made it. */
  find<T>({ id }: { id: string } | Derivation<T>, value: StoredValue): T | undefined {
    const key = `${value.revision} ${id}`;
    return (this.#quick.get(key) ?? this.#costly.get(key)) as T | undefined;
  }

  /** With `keep`, the result serves others for a moment. It is shared, and must not be changed. */
  derive<T>(derivation: Derivation<T>, value: StoredValue, user: string, keep: boolean): Awaitable<T> {
    // Callers that resume together all find the slice fresh, so it is asked here, with no await before the work.
    const mustWait = sliceIsOver() && !(keep && this.find(derivation, value) !== undefined);
    if (mustWait) return nextSlice(user).then(() => this.#deriveNow(derivation, value, user, keep));
    return this.#deriveNow(derivation, value, user, keep);
  }

  #deriveNow<T>(derivation: Derivation<T>, value: StoredValue, user: string, keep: boolean): Awaitable<T> {
    const known = keep ? this.find(derivation, value) : undefined;
    if (known !== undefined) return known;
    const steps = derivation.make(value);
    const first = steps.next();
    if (first.done) return keep ? this.#keep(derivation, value, first.value) : first.value;
    // Parsed, an object can take 30 times its size. So there is one at a time, and users take turns.
    const finish = async (): Promise<T> =>
      this.find(derivation, value) ?? this.#keep(derivation, value, await runInSlices(steps), this.#costly);
    return this.#ofEachUser.run(user, () => this.#ofAll.run("", finish));
  }

  /** As `derive` with `keep`, for what is made in one step. */
  share<T>(id: string, value: StoredValue, make: () => T, bytesOf: (result: T) => number): T {
    return this.find<T>({ id }, value) ?? this.#keep({ id, bytesOf }, value, make());
  }

  #keep<T>({ id, bytesOf }: Omit<Derivation<T>, "make">, value: StoredValue, result: T, cache = this.#quick): T {
    if (value.isExact) cache.set(`${value.revision} ${id}`, result as NonNullable<T>, ENTRY_BYTES + bytesOf(result));
    return result;
  }
}

async function runInSlices<T>(steps: Steps<T>): Promise<T> {
  for (;;) {
    if (sliceIsOver()) await nextSlice(ACCOUNT);
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** The object as the kind's version shows it. Every list, watch and get that converts an object does so here. */
export function* readObject({ storage, shown }: ServedKind, value: StoredValue): Steps<KubeObject> {
  yield* pauseIfLarge(value);
  const stored = value.object();
  yield* pauseIfLarge(value);
  const isLarge = value.size > MAX_BYTES_IN_ONE_STEP;
  const object = isLarge && storage.readInSteps ? yield* storage.readInSteps(stored) : storage.read(stored);
  yield* pauseIfLarge(value);
  return shown?.(object) ?? object;
}

export function* pauseIfLarge({ size }: StoredValue): Steps<void> {
  if (size > MAX_BYTES_IN_ONE_STEP) yield;
}

const kindIds = new WeakMap<ServedKind, number>();
let lastKindId = 0;

/** For the id of a derivation. It changes with a CRD's spec. */
export function idOfKind(kind: ServedKind): number {
  if (!kindIds.has(kind)) kindIds.set(kind, ++lastKindId);
  return kindIds.get(kind) as number;
}
