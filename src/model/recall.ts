import { type Clock, MINUTE } from "./clock.ts";

/**
 * What other servers answered during one request. Access is checked again after each wait, and those checks ask the
 * local indexes anew but no webhook twice. Only a watch lives long enough for an answer to be asked for again.
 */
export class Recall {
  #answers: Map<object, Map<string, { readonly until: number; readonly answer: unknown }>> | undefined;

  /** A rejected promise is remembered like any other answer. */
  once<T>(asker: object, question: string, clock: Clock, ask: () => T): T {
    this.#answers ??= new Map();
    const answers = this.#answers.get(asker) ?? new Map();
    this.#answers.set(asker, answers);
    const known = answers.get(question);
    if (known && known.until > clock.now()) return known.answer as T;
    const answer = ask();
    answers.set(question, { until: clock.now() + MINUTE, answer });
    return answer;
  }
}
