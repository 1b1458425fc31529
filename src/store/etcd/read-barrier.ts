import { withTimeout } from "../../base/async.ts";
import { SECOND, systemClock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import { type StatusError, unavailable } from "../../model/status.ts";

const PATIENCE = 5 * SECOND;
const PROBE_PAUSE = 200;

/** Lets callers share confirmations that the replica is current. Each gets one that began after it asked. */
export class ReadBarrier {
  readonly #confirm: () => Promise<void>;
  readonly #log: Log;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;
  #lost = false;
  #stopped = false;

  constructor(confirm: () => Promise<void>, log: Log) {
    this.#confirm = confirm;
    this.#log = log;
  }

  /** After a failure it refuses at once, so that nobody piles up, until a probe of its own has succeeded. */
  catchUp(): Promise<void> {
    if (this.#lost) return Promise.reject(notCurrent());
    this.#next ??= this.#running.then(() => new Promise(setImmediate)).then(() => this.#begin());
    return this.#next;
  }

  stop(): void {
    this.#stopped = true;
    this.#lost = true;
  }

  #begin(): Promise<void> {
    this.#next = undefined;
    if (this.#lost) throw notCurrent();
    const confirmation = this.#confirmInTime().catch((thrown) => this.#lose(thrown));
    this.#running = confirmation.catch(() => {});
    return confirmation;
  }

  async #confirmInTime(): Promise<void> {
    const confirmed = this.#confirm().then(() => true);
    if (!(await withTimeout(systemClock, PATIENCE, confirmed))) throw new Error("etcd does not answer");
  }

  #lose(cause: unknown): never {
    if (!this.#lost) {
      this.#log.error("this replica cannot confirm that it is current; answering 503", { error: messageOf(cause) });
      this.#lost = true;
      this.#probe();
    }
    throw notCurrent();
  }

  #probe(): void {
    const again = (): void => void setTimeout(() => this.#probe(), PROBE_PAUSE).unref();
    if (!this.#stopped) this.#confirm().then(() => this.#regain(), again);
  }

  #regain(): void {
    this.#lost = this.#stopped;
    if (!this.#lost) this.#log.info("this replica is current again");
  }
}

function notCurrent(): StatusError {
  return unavailable("this replica cannot confirm with etcd that it is current: try again, or ask another replica");
}
