// Keeps one token in memory and renews it on use, so an idle client sends nothing and there is nothing to close.

import { withTimeout } from "../base/async.ts";
import { type Clock, MINUTE, SECOND } from "../base/clock.ts";
import { retryDelay } from "../outbound/retry.ts";

export interface Grant {
  readonly token: string;
  /** In milliseconds from the request. A duration, so it does not matter whether the server's clock agrees with ours. */
  readonly lifetime: number;
}

interface Held {
  readonly token: string;
  readonly asked: number;
  readonly renewAt: number;
  readonly expires: number;
}

interface Attempt {
  readonly ended: Promise<void>;
  /** The end, or the moment when a caller who has a valid token stops waiting for it. */
  readonly endedOrSlow: Promise<void>;
}

const RENEW_AT = 0.8;
const JITTER = 0.02;
const LONGEST_UNRENEWED = 24 * 60 * MINUTE;
/** The server rounds times down to seconds, and a token needs a moment to arrive. */
const EXPIRY_MARGIN = 2 * SECOND;
const PATIENCE = SECOND;
/** Requests have their own time-outs. This one is for a credential plug-in that hangs. */
const LONGEST_ATTEMPT = 2 * MINUTE;
const FIRST_RETRY_MS = SECOND;

export class RotatingToken {
  readonly #obtain: () => Promise<Grant>;
  readonly #clock: Clock;
  #held: Held | undefined;
  #attempt: Attempt | undefined;
  #failure: { thrown: unknown; count: number; at: number; pause: number } | undefined;

  constructor(obtain: () => Promise<Grant>, clock: Clock) {
    this.#obtain = obtain;
    this.#clock = clock;
  }

  /** A token that has not expired, or else the error of the last attempt to get one. */
  async get(): Promise<string> {
    const held = this.#held;
    if (held && this.#isBetween(held.asked, held.renewAt)) return held.token;
    if (!this.#isPausing()) this.#attempt ??= this.#start();
    const attempt = this.#attempt;
    await attempt?.endedOrSlow;
    if (!this.#valid()) await attempt?.ended;
    const token = this.#valid();
    if (token !== undefined) return token;
    throw this.#failure?.thrown ?? new Error("the server refused the token as soon as it was issued");
  }

  /** It takes the token, so that a late 401 for an earlier one does not drop its successor. */
  drop(token: string): void {
    if (this.#held?.token === token) this.#held = undefined;
  }

  #valid(): string | undefined {
    return this.#held && this.#clock.now() < this.#held.expires ? this.#held.token : undefined;
  }

  #isPausing(): boolean {
    return this.#failure !== undefined && this.#isBetween(this.#failure.at, this.#failure.at + this.#failure.pause);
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
    return { ended, endedOrSlow: withTimeout(this.#clock, PATIENCE, ended) };
  }

  async #renew(): Promise<void> {
    const asked = this.#clock.now();
    try {
      const grant = await withTimeout(this.#clock, LONGEST_ATTEMPT, this.#obtain());
      if (!grant) throw new Error(`none came in ${LONGEST_ATTEMPT / SECOND} s`);
      const expires = asked + grant.lifetime - EXPIRY_MARGIN;
      if (expires <= this.#clock.now()) throw new Error("the server's token had expired when it came");
      const renewAfter = Math.min(grant.lifetime * RENEW_AT, LONGEST_UNRENEWED) * (1 - JITTER * Math.random());
      this.#held = { token: grant.token, asked, renewAt: Math.min(asked + renewAfter, expires), expires };
      this.#failure = undefined;
    } catch (thrown) {
      const count = (this.#failure?.count ?? 0) + 1;
      this.#failure = { thrown, count, at: this.#clock.now(), pause: retryDelay(count - 1, thrown, FIRST_RETRY_MS) };
    }
  }
}
