// Keys in the order of their deadlines.
/** It sorts only if keys were added out of order, as after a start or when the clock was set back. */
export class Deadlines {
  #byKey = new Map<string, number>();
  #latest = 0;
  #sorted = true;

  /** Returns whether the new deadline may be the earliest. */
  add(key: string, deadline: number): boolean {
    this.#byKey.set(key, deadline);
    this.#sorted &&= deadline >= this.#latest;
    this.#latest = deadline;
    return this.#byKey.size === 1 || !this.#sorted;
  }

  delete(key: string): void {
    this.#byKey.delete(key);
  }

  earliest(): number | undefined {
    return this.#inOrder().values().next().value;
  }

  due(now: number, limit: number): string[] {
    const keys: string[] = [];
    for (const [key, deadline] of this.#inOrder()) {
      if (deadline > now || keys.length === limit) break;
      keys.push(key);
    }
    return keys;
  }

  #inOrder(): Map<string, number> {
    if (this.#sorted) return this.#byKey;
    const entries = [...this.#byKey].sort(([, a], [, b]) => a - b);
    this.#byKey = new Map(entries);
    this.#latest = entries.at(-1)?.[1] ?? 0;
    this.#sorted = true;
    return this.#byKey;
  }
}
