// Keeps one token in memory and renews it on use, so an idle client sends nothing and there is nothing to close.

import { withTimeout } from "../base/async.ts";
import { type Clock, MINUTE, SECOND } from "../base/clock.ts";
import { retryDelay } from "../outbound/retry.ts";

export interface IssuedToken {
  readonly token: string;
  /** In milliseconds from the request. A duration, so it does not matter whether the server's clock agrees with ours. */
  readonly lifetime: number;
}

interface CachedToken {
  readonly token: string;
  readonly requestedAt: number;
  readonly renewAt: number;
  readonly expires: number;
}

interface Attempt {
  readonly ended: Promise<void>;
  /** Resolves when the attempt ends, or when a caller that still has a valid token should stop waiting for it. */
  readonly endedOrSlow: Promise<void>;
}

const RENEW_FRACTION = 0.8;
const JITTER = 0.02;
const MAX_RENEW_INTERVAL_MS = 24 * 60 * MINUTE;
/** The server rounds times down to seconds, and a token needs a moment to arrive. */
const EXPIRY_MARGIN_MS = 2 * SECOND;
const RENEW_WAIT_TIMEOUT_MS = SECOND;
/** Requests have their own time-outs. This one is for a credential plug-in that hangs. */
const ATTEMPT_TIMEOUT_MS = 2 * MINUTE;
const FIRST_RETRY_MS = SECOND;

export class RotatingToken {
  readonly #obtain: () => Promise<IssuedToken>;
  readonly #clock: Clock;
  #cached: CachedToken | undefined;
  #attempt: Attempt | undefined;
  #failure: { thrown: unknown; count: number; at: number; delay: number } | undefined;

  constructor(obtain: () => Promise<IssuedToken>, clock: Clock) {
    this.#obtain = obtain;
    this.#clock = clock;
  }

  /** A token that has not expired, or else the error of the last attempt to get one. */
  async get(): Promise<string> {
    const cached = this.#cached;
    if (cached && this.#isBetween(cached.requestedAt, cached.renewAt)) return cached.token;
    if (!this.#isBackingOff()) this.#attempt ??= this.#start();
    const attempt = this.#attempt;
    await attempt?.endedOrSlow;
    if (!this.#validToken()) await attempt?.ended;
    const token = this.#validToken();
    if (token !== undefined) return token;
    throw this.#failure?.thrown ?? new Error("the server refused the token as soon as it was issued");
  }

  /** It takes the token, so that a late 401 for an earlier one does not drop its successor. */
  drop(token: string): void {
    if (this.#cached?.token === token) this.#cached = undefined;
  }

  #validToken(): string | undefined {
    return this.#cached && this.#clock.now() < this.#cached.expires ? this.#cached.token : undefined;
  }

  #isBackingOff(): boolean {
    return this.#failure !== undefined && this.#isBetween(this.#failure.at, this.#failure.at + this.#failure.delay);
  }

  /** Checking the start too keeps a clock that was set back from prolonging a wait. */
  #isBetween(start: number, end: number): boolean {
    const now = this.#clock.now();
    return start <= now && now < end;
  }

  #start(): Attempt {
    const ended = this.#renew().finally(() => {
      this.#attempt = undefined;
    });
    return { ended, endedOrSlow: withTimeout(this.#clock, RENEW_WAIT_TIMEOUT_MS, ended) };
  }

  async #renew(): Promise<void> {
    const requestedAt = this.#clock.now();
    try {
      const issued = await withTimeout(this.#clock, ATTEMPT_TIMEOUT_MS, this.#obtain());
      if (!issued) throw new Error(`none came in ${ATTEMPT_TIMEOUT_MS / SECOND} s`);
      const expires = requestedAt + issued.lifetime - EXPIRY_MARGIN_MS;
      if (expires <= this.#clock.now()) throw new Error("the server's token had expired when it came");
      const renewAfter =
        Math.min(issued.lifetime * RENEW_FRACTION, MAX_RENEW_INTERVAL_MS) * (1 - JITTER * Math.random());
      this.#cached = {
        token: issued.token,
        requestedAt,
        renewAt: Math.min(requestedAt + renewAfter, expires),
        expires,
      };
      this.#failure = undefined;
    } catch (thrown) {
      const count = (this.#failure?.count ?? 0) + 1;
      this.#failure = { thrown, count, at: this.#clock.now(), delay: retryDelay(count - 1, thrown, FIRST_RETRY_MS) };
    }
  }
}
