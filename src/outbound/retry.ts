// The back-off with which kube-apiserver calls its authentication and authorization webhooks.
import type { Clock } from "../base/clock.ts";
import { StatusError } from "../model/status.ts";
import { ExchangeError } from "./exchange-error.ts";

const TRIES = 5;
const FIRST_PAUSE = 500;
const GROWTH = 1.5;
const JITTER = 0.2;
const PASSING_CODES = [429, 500, 504];

/** Tries again after a failure that may pass. A timeout is none: the caller has waited long enough. */
export async function withRetries<T>(clock: Clock, attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (thrown) {
      if (failures + 1 === TRIES || !mayPass(thrown)) throw thrown;
    }
    const pause = FIRST_PAUSE * GROWTH ** failures * (1 + JITTER * Math.random());
    await new Promise<void>((resolve) => clock.after(pause, resolve));
  }
}

function mayPass(thrown: unknown): boolean {
  if (thrown instanceof StatusError)
    return PASSING_CODES.includes(thrown.code) || Number(thrown.details?.retryAfterSeconds) > 0;
  return thrown instanceof ExchangeError && (thrown.cause as NodeJS.ErrnoException | undefined)?.code === "ECONNRESET";
}
