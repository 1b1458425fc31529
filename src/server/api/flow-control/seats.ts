import { type Clock, SECOND } from "../../../base/clock.ts";
import { tooBusy } from "../../transport/too-busy.ts";
import { UserQuota } from "../../transport/user-quota.ts";

const LONGEST_WAIT = 30 * SECOND;
const MOST_WAITING = 10_000;

/** A number of places, and a queue for each user that finds none. The queues take turns. */
export class Seats {
  readonly #what: string;
  readonly #clock: Clock;
  readonly #places: UserQuota;
  readonly #room = new UserQuota(MOST_WAITING);
  readonly #queues = new Map<string, Set<() => void>>();

  /** `what` names the things that take a place, for the refusal. */
  constructor(what: string, count: number, clock: Clock) {
    this.#what = what;
    this.#clock = clock;
    this.#places = new UserQuota(count);
  }

  /** Passes nobody: whoever could have this place was given it when it became free. */
  take(user: string): boolean {
    return this.#places.take(user, 1);
  }

  /** After `take` has failed. Resolves with a place taken, or rejects with a 429. `size` is the room that it needs. */
  async wait(user: string, size = 1): Promise<void> {
    if (!this.#room.take(user, size)) throw tooBusy(`too many ${this.#what} are waiting`);
    try {
      await this.#turnOf(user);
    } finally {
      this.#room.giveBack(user, size);
    }
  }

  giveBack(user: string): void {
    this.#places.giveBack(user, 1);
    if (this.#queues.size === 0) return;
    for (const [next, queue] of this.#queues) {
      const [admit] = queue;
      if (!admit || !this.take(next)) continue;
      queue.delete(admit);
      // At the back, where this loop comes to it again.
      this.#queues.delete(next);
      if (queue.size > 0) this.#queues.set(next, queue);
      admit();
    }
  }

  #turnOf(user: string): Promise<void> {
    const queue = this.#queues.get(user) ?? new Set();
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        cancel();
        // In a later turn of the event loop, or a long queue of quick requests would run without a break.
        setImmediate(resolve);
      };
      const cancel = this.#clock.after(LONGEST_WAIT, () => {
        queue.delete(admit);
        if (queue.size === 0) this.#queues.delete(user);
        reject(tooBusy(`too many ${this.#what} are in flight`));
      });
      this.#queues.set(user, queue.add(admit));
    });
  }
}
