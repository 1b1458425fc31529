// One API that the guard depends on, with its time-out, retries and back-off.

import { type Backoff, backoffDelay, withTimeout } from "../../base/async.ts";
import { type Clock, SECOND } from "../../base/clock.ts";
import { StatusError } from "../../model/status.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { ExchangeError } from "../../outbound/endpoint.ts";
import { type JsonRequest, requestJson } from "../../outbound/request.ts";
import { retryAfterSeconds, withRetries } from "../../outbound/retry.ts";
import { wrapError } from "../error.ts";
import { Refusal } from "./access.ts";
import type { GuardSettings } from "./options.ts";

export interface GuardContext extends GuardSettings {
  readonly endpoint: Endpoint;
  readonly clock: Clock;
}

const BACKOFF: Backoff = { initialMs: SECOND / 4, maxMs: 5 * SECOND, jitter: -0.25 };
const MAX_RETRY_AFTER_MS = 60 * SECOND;
/** These codes blame one request, so they start no back-off: one caller must not shut the others out. */
const BAD_REQUEST_CODES = [400, 413, 422];

export class RemoteApi {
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

  /** Parses the answer with `read`. Any failure becomes a 503, since even a 401 or 403 is about this service. */
  async ask<T>(request: JsonRequest, read: (answer: unknown) => T): Promise<T> {
    if (this.#pauseLeft() > 0) throw new Refusal(503, this.#pauseLeft() / SECOND);
    try {
      const result = read(await this.#send(request));
      this.#failures = 0;
      return result;
    } catch (thrown) {
      if (!(thrown instanceof StatusError && BAD_REQUEST_CODES.includes(thrown.code))) this.#backOff();
      this.#context.report(wrapError(`${this.#name} failed`, this.#redact(thrown)));
      throw new Refusal(503, this.#pauseLeft() / SECOND);
    }
  }

  async #send(request: JsonRequest): Promise<unknown> {
    const { endpoint, clock, timeout } = this.#context;
    const deadline = clock.now() + timeout;
    const timedOut = (): Error => new ExchangeError(`no answer came in ${timeout} ms`);
    const attempt = async (): Promise<{ answer: unknown }> => {
      const timeoutMs = deadline - clock.now();
      if (timeoutMs <= 0) throw timedOut();
      if (this.#pauseLeft() > 0) throw new ExchangeError("the server is failing, and is left alone for a moment");
      return {
        answer: await requestJson(endpoint, { ...request, clock, timeoutMs }).catch((e) => this.#honourRetryAfter(e)),
      };
    };
    // The outer bound also covers pauses, and a credential plug-in that hangs.
    const outcome = await withTimeout(clock, timeout, withRetries(clock, attempt));
    if (!outcome) throw timedOut();
    return outcome.answer;
  }

  /** `Retry-After` ends the retries, and holds for all callers. */
  #honourRetryAfter(thrown: unknown): never {
    const seconds = retryAfterSeconds(thrown);
    if (seconds <= 0) throw thrown;
    this.#pauseFor(Math.min(seconds * SECOND, MAX_RETRY_AFTER_MS));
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
  #redact(thrown: unknown): unknown {
    if (!(thrown instanceof StatusError)) return thrown;
    const hints = new Map([
      [401, ": it does not accept this service's own credential"],
      [403, `: this service needs ${this.#permission}`],
    ]);
    return new StatusError(thrown.code, undefined, `the server answered ${thrown.code}${hints.get(thrown.code) ?? ""}`);
  }
}
