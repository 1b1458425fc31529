// Waiting: a timeout, a sleep, and the back-off between attempts.
// Upstream: k8s.io/apimachinery/pkg/util/wait.
import type { Clock } from "./clock.ts";

export type Awaitable<T> = T | Promise<T>;

/** Settles as the work does, or resolves to undefined once the time is up. The work is not cancelled. */
export function withTimeout<T>(clock: Clock, milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(milliseconds, () => resolve(undefined));
    work.then(resolve, reject).finally(cancel);
  });
}

/** Resolves after the time, or as soon as the signal aborts. It does not keep the process alive. */
export function sleep(clock: Clock, milliseconds: number, signal?: AbortSignal): Promise<void> {
  if (!signal) return new Promise((resolve) => clock.after(milliseconds, resolve));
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

/** An exponential back-off. */
export interface Backoff {
  /** The delay after the first failure. */
  readonly initialMs: number;
  /** Each further failure multiplies the delay by this. Default: 2. */
  readonly factor?: number;
  /** Caps the delay before the jitter is applied. */
  readonly maxMs?: number;
  /** The largest random change, as a fraction of the delay: 0.2 adds up to a fifth, and -0.5 takes off up to half. */
  readonly jitter?: number;
}

/** The milliseconds to wait after a failure that follows `earlierFailures` others. */
export function backoffDelay(backoff: Backoff, earlierFailures: number): number {
  const { initialMs, factor = 2, maxMs = Number.POSITIVE_INFINITY, jitter = 0 } = backoff;
  return Math.min(initialMs * factor ** earlierFailures, maxMs) * (1 + jitter * Math.random());
}
