// What webhooks answered during one request, so that reauthorizing it calls none of them twice.
import { type Clock, MINUTE } from "./clock.ts";

interface CachedAnswer {
  readonly answer: unknown;
  readonly clock: Clock;
  expires: number;
}

/**
 * A request is reauthorized after each wait. Those checks read the local indexes again, but reuse the answers
 * of webhooks. Only a watch lives long enough for an answer to expire.
 */
export class RequestWebhookCache {
  #answers: Map<object, Map<string, CachedAnswer>> | undefined;
  #waits = 0;

  /** How many asynchronous answers have arrived. If it grew during a check, the check may have read stale state. */
  get waits(): number {
    return this.#waits;
  }

  /** Calls `load` once for each owner and key. A rejected promise is cached like any other answer. */
  once<T>(owner: object, key: string, clock: Clock, load: () => T): T {
    this.#answers ??= new Map();
    const answers = this.#answers.get(owner) ?? new Map<string, CachedAnswer>();
    this.#answers.set(owner, answers);
    const cached = answers.get(key);
    if (cached) return cached.answer as T;
    const answer = load();
    const entry = { answer, clock, expires: clock.now() + MINUTE };
    answers.set(key, entry);
    if (answer instanceof Promise) this.#await(answer, entry);
    return answer;
  }

  /** Drops the answers that are over a minute old. None expires by itself, so a check that repeats always ends. */
  forgetOld(): void {
    for (const answers of this.#answers?.values() ?? []) {
      for (const [key, { expires, clock }] of answers) if (expires <= clock.now()) answers.delete(key);
    }
  }

  #await(answer: Promise<unknown>, entry: CachedAnswer): void {
    entry.expires = Number.POSITIVE_INFINITY;
    const arrived = (): void => {
      entry.expires = entry.clock.now() + MINUTE;
      this.#waits++;
    };
    answer.then(arrived, arrived);
  }
}
