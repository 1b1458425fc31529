// The map under the RBAC index and the node graph.
/**
 * A map whose key has three parts. They are never joined: no choice of names can make two keys collide, a look-up
 * allocates nothing, and a part that many keys share is held once.
 */
export class TripleMap<V> {
  readonly #entries = new Map<string, Map<string, Map<string, V>>>();

  /** Counts the entries and the inner maps, so that a test can see that nothing leaks. */
  get size(): number {
    let size = this.#entries.size;
    for (const middle of this.#entries.values()) for (const inner of middle.values()) size += 1 + inner.size;
    return size;
  }

  get(first: string, second: string, third: string): V | undefined {
    return this.#entries.get(first)?.get(second)?.get(third);
  }

  /** The values of all keys that start with these two parts. */
  values(first: string, second: string): Iterable<V> {
    return this.#entries.get(first)?.get(second)?.values() ?? [];
  }

  /** The last two parts and the value of all keys that start with this part. */
  *entries(first: string): Iterable<[second: string, third: string, value: V]> {
    for (const [second, inner] of this.#entries.get(first) ?? []) {
      for (const [third, value] of inner) yield [second, third, value];
    }
  }

  *all(): Iterable<V> {
    for (const middle of this.#entries.values()) for (const inner of middle.values()) yield* inner.values();
  }

  set(first: string, second: string, third: string, value: V): void {
    const middle = this.#entries.get(first) ?? new Map<string, Map<string, V>>();
    const inner = middle.get(second) ?? new Map<string, V>();
    this.#entries.set(first, middle.set(second, inner.set(third, value)));
  }

  delete(first: string, second: string, third: string): void {
    const middle = this.#entries.get(first);
    const inner = middle?.get(second);
    if (!middle || !inner?.delete(third)) return;
    if (inner.size === 0) middle.delete(second);
    if (middle.size === 0) this.#entries.delete(first);
  }
}
