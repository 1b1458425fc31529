import type { Clock } from "../base/clock.ts";

export interface TtlCacheOptions<V> {
  readonly clock: Clock;
  /** The bound on kept answers, of which the least recently used goes first, and also on open questions. */
  readonly maxEntries: number;
  /** For how many milliseconds an answer holds. With 0 it is not kept. */
  readonly ttlOf: (answer: V) => number;
  /** Every question that finds no kept answer gets a call of its own. */
  readonly unshared?: boolean;
}

/** Another server's answers. A failure is never kept. Keys are held as they are, so hash one that is secret or long. */
export class TtlCache<V> {
  readonly #options: TtlCacheOptions<V>;
  readonly #answers = new Map<string, { readonly answer: V; readonly until: number }>();
  readonly #open = new Map<string, Promise<V>>();
  #calls = 0;

  constructor(options: TtlCacheOptions<V>) {
    this.#options = options;
  }

  /** A kept answer comes without a promise. Identical questions that are open at one time share one call of `ask`. */
  get(key: string, ask: () => Promise<V>): V | Promise<V> {
    const kept = this.#answers.get(key);
    this.#answers.delete(key);
    if (!kept || kept.until <= this.#options.clock.now()) return this.#open.get(key) ?? this.#ask(key, ask);
    this.#answers.set(key, kept);
    return kept.answer;
  }

  async #ask(key: string, ask: () => Promise<V>): Promise<V> {
    if (this.#calls >= this.#options.maxEntries) throw new Error("too many questions are waiting for an answer");
    const asking = ask();
    if (!this.#options.unshared) this.#open.set(key, asking);
    this.#calls++;
    try {
      const answer = await asking;
      this.#keep(key, answer);
      return answer;
    } finally {
      this.#open.delete(key);
      this.#calls--;
    }
  }

  #keep(key: string, answer: V): void {
    const { clock, maxEntries, ttlOf } = this.#options;
    const ttl = ttlOf(answer);
    if (ttl > 0) this.#answers.set(key, { answer, until: clock.now() + ttl });
    const [oldest] = this.#answers.keys();
    if (oldest !== undefined && this.#answers.size > maxEntries) this.#answers.delete(oldest);
  }
}
