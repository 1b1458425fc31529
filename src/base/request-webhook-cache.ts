import { type Clock, MINUTE } from "./clock.ts";

interface Memory {
  readonly answer: unknown;
  readonly clock: Clock;
  until: number;
}

/**
 * What other servers answered during one request. Access is checked again after each wait, and those checks ask the
 * local indexes anew but no webhook twice. Only a watch lives long enough for an answer to be asked for again.
 */
export class RequestWebhookCache {
  #answers: Map<object, Map<string, Memory>> | undefined;
  #waits = 0;

  /** How many promised answers have arrived. If it grew during a check, what the check saw first may be out of date. */
  get waits(): number {
    return this.#waits;
  }

  /** A rejected promise is remembered like any other answer. */
  once<T>(asker: object, question: string, clock: Clock, ask: () => T): T {
    this.#answers ??= new Map();
    const answers = this.#answers.get(asker) ?? new Map<string, Memory>();
    this.#answers.set(asker, answers);
    const known = answers.get(question);
    if (known) return known.answer as T;
    const answer = ask();
    const memory = { answer, clock, until: clock.now() + MINUTE };
    answers.set(question, memory);
    if (answer instanceof Promise) this.#await(answer, memory);
    return answer;
  }

  /** Drops the answers that arrived over a minute ago. Nothing else does, so a check that repeats comes to an end. */
  forgetOld(): void {
    for (const answers of this.#answers?.values() ?? []) {
      for (const [question, { until, clock }] of answers) if (until <= clock.now()) answers.delete(question);
    }
  }

  #await(answer: Promise<unknown>, memory: Memory): void {
    memory.until = Number.POSITIVE_INFINITY;
    const arrived = (): void => {
      memory.until = memory.clock.now() + MINUTE;
      this.#waits++;
    };
    answer.then(arrived, arrived);
  }
}
