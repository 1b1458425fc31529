// Makes a read wait until this replica has every write that was acknowledged before it.
import { withTimeout } from "../../base/async.ts";
import { SECOND, systemClock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import { type StatusError, unavailable } from "../../model/status.ts";

const CONFIRM_TIMEOUT_MS = 5 * SECOND;
const PROBE_INTERVAL_MS = 200;
const LINGER_MS = 2;
const MIN_CALLERS_TO_LINGER = 4;

/**
 * Lets callers share confirmations that the replica is current. Each gets one that began after it asked.
 *
 * A confirmation costs as much as several decisions. Busy clients would fall into two groups, of which one asks while
 * the other is answered. So after a confirmation that several shared, the next one lingers until as many are back.
 */
export class ReadBarrier {
  readonly #confirm: () => Promise<void>;
  readonly #log: Log;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;
  /** How many callers wait for the next confirmation. */
  #waiting = 0;
  #awaited: { readonly count: number; readonly arrive: () => void } | undefined;
  #isStale = false;
  #stopped = false;

  constructor(confirm: () => Promise<void>, log: Log) {
    this.#confirm = confirm;
    this.#log = log;
  }

  get isStale(): boolean {
    return this.#isStale;
  }

  /** After a failure it refuses at once, so that nobody piles up, until a probe of its own has succeeded. */
  catchUp(): Promise<void> {
    if (this.#isStale) return Promise.reject(notCurrent());
    if (++this.#waiting === this.#awaited?.count) this.#awaited.arrive();
    this.#next ??= this.#running.then(() => new Promise(setImmediate)).then(() => this.#begin());
    return this.#next;
  }

  stop(): void {
    this.#stopped = true;
    this.#isStale = true;
  }

  #begin(): Promise<void> {
    const callers = this.#waiting;
    this.#next = undefined;
    this.#waiting = 0;
    this.#awaited = undefined;
    if (this.#isStale) throw notCurrent();
    const confirmation = this.#confirmInTime().catch((thrown) => this.#markStale(thrown));
    this.#running = confirmation.then(
      () => this.#linger(callers),
      () => {},
    );
    return confirmation;
  }

  /** A few callers gain nothing from sharing, and so are never held up. */
  #linger(answered: number): Promise<void> | undefined {
    if (answered + this.#waiting < MIN_CALLERS_TO_LINGER) return undefined;
    return new Promise((resolve) => {
      this.#awaited = { count: this.#waiting + answered, arrive: resolve };
      // The time counts from when the answers are out, and the sockets are read once more when it is up.
      setImmediate(() => setTimeout(() => setImmediate(resolve), LINGER_MS));
    });
  }

  async #confirmInTime(): Promise<void> {
    const confirmed = this.#confirm().then(() => true);
    if (!(await withTimeout(systemClock, CONFIRM_TIMEOUT_MS, confirmed))) throw new Error("etcd does not answer");
  }

  #markStale(cause: unknown): never {
    if (!this.#isStale) {
      this.#log.error("this replica cannot confirm that it is current; answering 503", { error: messageOf(cause) });
      this.#isStale = true;
      this.#probe();
    }
    throw notCurrent();
  }

  #probe(): void {
    const again = (): void => void setTimeout(() => this.#probe(), PROBE_INTERVAL_MS).unref();
    if (!this.#stopped) this.#confirm().then(() => this.#markCurrent(), again);
  }

  #markCurrent(): void {
    this.#isStale = this.#stopped;
    if (!this.#isStale) this.#log.info("this replica is current again");
  }
}

function notCurrent(): StatusError {
  return unavailable("this replica cannot confirm with etcd that it is current: try again, or ask another replica");
}
