// Fair queuing, with one queue for each user.
// Upstream: k8s.io/apiserver/pkg/util/flowcontrol/fairqueuing.
import { type Clock, SECOND } from "../../../base/clock.ts";
import { tooBusy } from "../../transport/too-busy.ts";
import { UserQuota } from "../../transport/user-quota.ts";

const QUEUE_TIMEOUT = 30 * SECOND;
const QUEUE_CAPACITY = 10_000;

/** A fixed number of seats, and a queue for each user that finds none free. The queues are served round-robin. */
export class Seats {
  readonly #what: string;
  readonly #clock: Clock;
  readonly #seats: UserQuota;
  readonly #queueSlots = new UserQuota(QUEUE_CAPACITY);
  readonly #queues = new Map<string, Set<() => void>>();

  /** `what` names the requests that take these seats, for the text of the 429. */
  constructor(what: string, count: number, clock: Clock) {
    this.#what = what;
    this.#clock = clock;
    this.#seats = new UserQuota(count);
  }

  /** Takes a seat without waiting. It cannot jump the queue, because freed seats go to waiters first. */
  take(user: string): boolean {
    return this.#seats.take(user, 1);
  }

  /** Queues for a seat, using `slots` of the queue capacity. Resolves with a seat taken, or rejects with a 429. */
  async wait(user: string, slots = 1): Promise<void> {
    if (!this.#queueSlots.take(user, slots)) throw tooBusy(`too many ${this.#what} are waiting`);
    try {
      await this.#enqueue(user);
    } finally {
      this.#queueSlots.giveBack(user, slots);
    }
  }

  giveBack(user: string): void {
    this.#seats.giveBack(user, 1);
    if (this.#queues.size === 0) return;
    for (const [next, queue] of this.#queues) {
      const [admit] = queue;
      if (!admit || !this.take(next)) continue;
      queue.delete(admit);
      // The user's queue moves to the back, where this loop reaches it again.
      this.#queues.delete(next);
      if (queue.size > 0) this.#queues.set(next, queue);
      admit();
    }
  }

  #enqueue(user: string): Promise<void> {
    const queue = this.#queues.get(user) ?? new Set();
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        cancel();
        // In a later turn of the event loop, or a long queue of quick requests would run without a break.
        setImmediate(resolve);
      };
      const cancel = this.#clock.after(QUEUE_TIMEOUT, () => {
        queue.delete(admit);
        if (queue.size === 0) this.#queues.delete(user);
        reject(tooBusy(`too many ${this.#what} are in flight`));
      });
      this.#queues.set(user, queue.add(admit));
    });
  }
}
