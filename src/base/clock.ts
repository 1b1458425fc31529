// Time: an injectable clock, durations in milliseconds, and Kubernetes' timestamps.
/** The only source of time for anything that expires or recurs, so that a test can advance it. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Runs the task once, unless the returned function is called first. It does not keep the process alive. */
  after(milliseconds: number, task: () => void): () => void;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** `setTimeout` fires at once for a longer delay. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(milliseconds: number, task: () => void): () => void {
    let timer: ReturnType<typeof setTimeout>;
    const wait = (left: number): void => {
      const next = left > MAX_TIMER_MS ? () => wait(left - MAX_TIMER_MS) : task;
      timer = setTimeout(next, Math.min(left, MAX_TIMER_MS));
      timer.unref?.();
    };
    wait(milliseconds);
    return () => clearTimeout(timer);
  },
};

/** Runs the task at each interval until the returned function is called. */
export function every(clock: Clock, milliseconds: number, task: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(milliseconds, tick);
    task();
  };
  let cancel = clock.after(milliseconds, tick);
  return () => cancel();
}

/** Kubernetes' `Time`: RFC 3339 in UTC, in whole seconds. */
export function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, -5)}Z`;
}
