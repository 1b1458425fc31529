// A test server's clock, which runs by itself and can also be advanced.
import { type Clock, DAY, systemClock } from "../base/clock.ts";
import { UsageError } from "../base/usage-error.ts";

/** The server's CA lasts ten years, and every certificate ends with it. */
export const MAX_ADVANCE_MS = 9 * 366 * DAY;

interface Timer {
  readonly due: number;
  readonly task: () => void;
  disarm?: () => void;
}

/** The real time, plus all that it has been advanced by. */
export class RunningClock implements Clock {
  readonly #timers = new Set<Timer>();
  #ahead = 0;
  #isStopped = false;

  now(): number {
    return systemClock.now() + this.#ahead;
  }

  after(milliseconds: number, task: () => void): () => void {
    const timer = { due: this.now() + milliseconds, task };
    if (!this.#isStopped) this.#arm(timer);
    return () => void this.#remove(timer);
  }

  /** Jumps ahead, and runs each task that is then due, earliest first. */
  advance(milliseconds: number): void {
    if (typeof milliseconds !== "number" || !(milliseconds >= 0))
      throw new UsageError("advance the clock by a number of milliseconds that is not negative");
    if (this.#ahead + milliseconds > MAX_ADVANCE_MS)
      throw new UsageError("the clock can be advanced by nine years in all, since the server's CA ends after ten");
    this.#ahead += Math.round(milliseconds);
    for (const timer of [...this.#timers].sort((a, b) => a.due - b.due)) {
      if (timer.due <= this.now()) this.#run(timer);
      else if (this.#remove(timer)) this.#arm(timer);
    }
  }

  /** No task runs from now on. */
  stop(): void {
    this.#isStopped = true;
    for (const timer of this.#timers) this.#remove(timer);
  }

  #arm(timer: Timer): void {
    this.#timers.add(timer);
    timer.disarm = systemClock.after(Math.max(0, timer.due - this.now()), () => this.#run(timer));
  }

  #run(timer: Timer): void {
    if (this.#remove(timer)) timer.task();
  }

  #remove(timer: Timer): boolean {
    timer.disarm?.();
    return this.#timers.delete(timer);
  }
}
