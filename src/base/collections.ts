// Small helpers for maps and iterables.

/** Adds a value to the list under a key, and starts the list if there is none. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}

/** Groups values by key, keeping their order. */
export function grouped<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const lists = new Map<K, V[]>();
  for (const value of values) append(lists, keyOf(value), value);
  return lists;
}

/** Keeps one value for each key: the last, in the place of the first. By default values are compared by content. */
export function distinct<T>(values: readonly T[], keyOf: (value: T) => string = JSON.stringify): T[] {
  return [...new Map(values.map((value) => [keyOf(value), value])).values()];
}

/** Caches the result of `compute` for each object, which must not change afterwards. */
export function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as V;
  };
}

/** Calls `attempt` on each value in turn, and returns the first result that is not undefined. */
export function firstOf<T, R>(values: Iterable<T>, attempt: (value: T) => R | undefined): R | undefined {
  for (const value of values) {
    const result = attempt(value);
    if (result !== undefined) return result;
  }
  return undefined;
}
