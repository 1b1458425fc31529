// Counts what requests hold: seats, open watches and large selectors.
// Upstream: k8s.io/apiserver/pkg/server/filters/maxinflight.go.
import { type Clock, SECOND } from "../../../base/clock.ts";
import type { Attributes } from "../../../model/attributes.ts";
import { MASTERS, type UserInfo } from "../../../model/users.ts";
import { type LimitOptions, limitOrInfinity } from "../../config/limits.ts";
import type { HttpRequest } from "../../transport/http.ts";
import { tooManyRequests, UserQuota } from "../../transport/limits.ts";

const PROBE = /^\/(healthz|livez|readyz)(\/|$)/;
/** Parsed, a selector takes up to 80 times its size. */
const MAX_SELECTOR_BYTES = 8 * 2 ** 20;

export class InFlight {
  readonly #options: LimitOptions;
  readonly #reads: Seats;
  readonly #writes: Seats;
  readonly #watchesByUser = new Map<string, number>();
  readonly #selectorBytes = new UserQuota(MAX_SELECTOR_BYTES);
  #watches = 0;

  constructor(options: LimitOptions, clock: Clock) {
    this.#options = options;
    this.#reads = new Seats("reads", limitOrInfinity(options.maxRequestsInflight), clock);
    this.#writes = new Seats("writes", limitOrInfinity(options.maxMutatingRequestsInflight), clock);
  }

  /** Undefined for a request that needs no seat. */
  seatsFor({ method }: HttpRequest, { path }: Attributes, user: UserInfo): Seats | undefined {
    if (user.groups.includes(MASTERS)) return undefined;
    if (method !== "GET" && method !== "HEAD") return this.#writes;
    return path !== undefined && PROBE.test(path) ? undefined : this.#reads;
  }

  /** Counts a watch until the returned function is called, or throws a 429. */
  openWatch(quotaKey: string, user: UserInfo): () => void {
    if (!user.groups.includes(MASTERS)) this.#checkWatches(quotaKey);
    this.#countWatch(quotaKey, 1);
    return () => this.#countWatch(quotaKey, -1);
  }

  /** Counts the URL of a large selector until the returned function is called, or throws a 429. */
  holdSelectors(quotaKey: string, bytes: number): () => void {
    if (!this.#selectorBytes.take(quotaKey, bytes)) throw tooManyRequests("too many large selectors are in use");
    return () => this.#selectorBytes.release(quotaKey, bytes);
  }

  #checkWatches(quotaKey: string): void {
    const { maxWatches, maxWatchesPerUser } = this.#options;
    if ((this.#watchesByUser.get(quotaKey) ?? 0) >= limitOrInfinity(maxWatchesPerUser))
      throw tooManyRequests(`a user can have ${maxWatchesPerUser} watches open`);
    if (this.#watches >= limitOrInfinity(maxWatches))
      throw tooManyRequests("the server has as many watches open as it may");
  }

  #countWatch(quotaKey: string, change: number): void {
    const count = (this.#watchesByUser.get(quotaKey) ?? 0) + change;
    if (count > 0) this.#watchesByUser.set(quotaKey, count);
    else this.#watchesByUser.delete(quotaKey);
    this.#watches += change;
  }
}

// Fair queuing, with one queue for each user.
// Upstream: k8s.io/apiserver/pkg/util/flowcontrol/fairqueuing.

const QUEUE_TIMEOUT = 30 * SECOND;
const QUEUE_CAPACITY = 10_000;

/** A fixed number of seats, and a queue for each user that finds none free. The queues are served round-robin. */
export class Seats {
  readonly #what: string;
  readonly #timeout: number;
  readonly #clock: Clock;
  readonly #seats: UserQuota;
  readonly #queueSlots = new UserQuota(QUEUE_CAPACITY);
  readonly #queues = new Map<string, Set<() => void>>();

  /** `what` names the requests that take these seats, for the text of the 429. */
  constructor(what: string, count: number, clock: Clock, timeout = QUEUE_TIMEOUT) {
    this.#timeout = timeout;
    this.#what = what;
    this.#clock = clock;
    this.#seats = new UserQuota(count);
  }

  /** Takes a seat without waiting. It cannot jump the queue, because freed seats go to waiters first. */
  tryAcquire(user: string): boolean {
    return this.#seats.take(user, 1);
  }

  /** Queues for a seat, using `slots` of the queue capacity. Resolves with a seat taken, or rejects with a 429. */
  async waitToAcquire(user: string, slots = 1): Promise<void> {
    if (!this.#queueSlots.take(user, slots)) throw tooManyRequests(`too many ${this.#what} are waiting`);
    try {
      await this.#enqueue(user);
    } finally {
      this.#queueSlots.release(user, slots);
    }
  }

  /** Runs `work` in a seat, after a wait if need be. */
  async hold<T>(user: string, work: () => Promise<T>): Promise<T> {
    if (!this.tryAcquire(user)) await this.waitToAcquire(user);
    try {
      return await work();
    } finally {
      this.release(user);
    }
  }

  release(user: string): void {
    this.#seats.release(user, 1);
    if (this.#queues.size === 0) return;
    for (const [next, queue] of this.#queues) {
      const [admit] = queue;
      if (!admit || !this.tryAcquire(next)) continue;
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
      const cancel = this.#clock.after(this.#timeout, () => {
        queue.delete(admit);
        if (queue.size === 0) this.#queues.delete(user);
        reject(tooManyRequests(`too many ${this.#what} are in flight`));
      });
      this.#queues.set(user, queue.add(admit));
    });
  }
}
