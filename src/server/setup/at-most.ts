import type { Clock } from "../../base/clock.ts";

/** Resolves when the work is done or the time is up. The work goes on either way. */
export function atMost(milliseconds: number, clock: Clock, work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(milliseconds, resolve);
    void work.then(cancel).then(resolve);
  });
}
