/** A cache of at most `capacity` entries that forgets, half at a time, those not used for longest. */
export class RecentMap<T> {
  readonly #capacity: () => number;
  #young = new Map<string, T>();
  #old = new Map<string, T>();

  constructor(capacity: number | (() => number)) {
    this.#capacity = typeof capacity === "number" ? () => capacity : capacity;
  }

  get(key: string): T | undefined {
    const young = this.#young.get(key);
    if (young !== undefined) return young;
    const old = this.#old.get(key);
    if (old !== undefined) this.set(key, old);
    return old;
  }

  set(key: string, value: T): void {
    if (this.#young.size >= this.#capacity() / 2) [this.#old, this.#young] = [this.#young, new Map()];
    this.#young.set(key, value);
  }
}
