// Waiting between the attempts of work that never gives up.
import { type Clock, SECOND } from "../base/clock.ts";
import { StatusError } from "../model/status.ts";

const FIRST_PAUSE = SECOND / 4;
const LONGEST_PAUSE = 30 * SECOND;

/** In milliseconds. It doubles with each earlier failure, and honours Retry-After within its bound. */
export function backOff(earlierFailures: number, thrown?: unknown): number {
  const own = Math.min(FIRST_PAUSE * 2 ** earlierFailures, LONGEST_PAUSE) * (1 - Math.random() / 2);
  const asked = (thrown instanceof StatusError && Number(thrown.details?.retryAfterSeconds)) || 0;
  return Math.max(own, Math.min(asked * SECOND, LONGEST_PAUSE));
}

/** Ends early if the signal aborts. */
export function pause(clock: Clock, milliseconds: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      cancel();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const cancel = clock.after(milliseconds, end);
    signal.addEventListener("abort", end);
  });
}
