// One API that the guard depends on, with its time-out, retries and back-off.

import { type Backoff, backoffDelay, withTimeout } from "../../base/async.ts";
import { type Clock, SECOND } from "../../base/clock.ts";
import { StatusError } from "../../model/status.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { ExchangeError } from "../../outbound/exchange-error.ts";
import { type JsonRequest, requestJson } from "../../outbound/request.ts";
import { retryAfterSeconds, withRetries } from "../../outbound/retry.ts";
import { failure } from "../error.ts";
import type { GuardSettings } from "./options.ts";
import { Refusal } from "./refusal.ts";

export interface GuardContext extends GuardSettings {
  readonly endpoint: Endpoint;
  readonly clock: Clock;
}

const BACKOFF: Backoff = { initialMs: SECOND / 4, maxMs: 5 * SECOND, jitter: -0.25 };
const LONGEST_ASKED_PAUSE = 60 * SECOND;
/** These are about one question. One caller's odd request must not shut the others out. */
const QUESTION_CODES = [400, 413, 422];

export class Remote {
  readonly #context: GuardContext;
  readonly #name: string;
  readonly #permission: string;
  #failures = 0;
  #pause = { from: 0, until: 0 };

  constructor(context: GuardContext, name: string, permission: string) {
    this.#context = context;
    this.#name = name;
    this.#permission = permission;
  }

  /** What `read` makes of the answer. Any failure is reported and becomes a 503, even a 401 or 403: those are about us. */
  async ask<T>(call: JsonRequest, read: (answer: unknown) => T): Promise<T> {
    if (this.#pauseLeft() > 0) throw new Refusal(503, this.#pauseLeft() / SECOND);
    try {
      const result = read(await this.#send(call));
      this.#failures = 0;
      return result;
    } catch (thrown) {
      if (!(thrown instanceof StatusError && QUESTION_CODES.includes(thrown.code))) this.#backOff();
      this.#context.report(failure(`${this.#name} failed`, this.#unquoted(thrown)));
      throw new Refusal(503, this.#pauseLeft() / SECOND);
    }
  }

  async #send(call: JsonRequest): Promise<unknown> {
    const { endpoint, clock, timeout } = this.#context;
    const deadline = clock.now() + timeout;
    const overdue = (): Error => new ExchangeError(`no answer came in ${timeout} ms`);
    const attempt = async (): Promise<{ answer: unknown }> => {
      const timeoutMs = deadline - clock.now();
      if (timeoutMs <= 0) throw overdue();
      if (this.#pauseLeft() > 0) throw new ExchangeError("the server is failing, and is left alone for a moment");
      return { answer: await requestJson(endpoint, { ...call, clock, timeoutMs }).catch((e) => this.#heed(e)) };
    };
    // The outer bound also covers pauses, and a credential plug-in that hangs.
    const outcome = await withTimeout(clock, timeout, withRetries(clock, attempt));
    if (!outcome) throw overdue();
    return outcome.answer;
  }

  /** `Retry-After` ends the retries, and holds for all callers. */
  #heed(thrown: unknown): never {
    const seconds = retryAfterSeconds(thrown);
    if (seconds <= 0) throw thrown;
    this.#pauseFor(Math.min(seconds * SECOND, LONGEST_ASKED_PAUSE));
    throw new ExchangeError(`the server asks for a pause of ${seconds} s`);
  }

  /** Calls that fail together count as one failure. */
  #backOff(): void {
    if (this.#pauseLeft() > 0) return;
    this.#pauseFor(backoffDelay(BACKOFF, this.#failures++));
  }

  #pauseFor(milliseconds: number): void {
    const from = this.#context.clock.now();
    this.#pause = { from, until: from + Math.max(milliseconds, this.#pauseLeft()) };
  }

  /** Checking the start too keeps a clock that was set back from prolonging a pause. */
  #pauseLeft(): number {
    const now = this.#context.clock.now();
    return now < this.#pause.from ? 0 : Math.max(0, this.#pause.until - now);
  }

  /** A server's complaint may quote the review, and so the caller's token. */
  #unquoted(thrown: unknown): unknown {
    if (!(thrown instanceof StatusError)) return thrown;
    const hints = new Map([
      [401, ": it does not accept this service's own credential"],
      [403, `: this service needs ${this.#permission}`],
    ]);
    return new StatusError(thrown.code, undefined, `the server answered ${thrown.code}${hints.get(thrown.code) ?? ""}`);
  }
}
