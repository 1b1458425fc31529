// How many authorized requests are carried out at one time, and how many watches are open.

import type { Clock } from "../../../base/clock.ts";
import type { Attributes } from "../../../model/attributes.ts";
import { MASTERS, type UserInfo } from "../../../model/users.ts";
import { boundOf, type LimitOptions } from "../../config/limits.ts";
import type { HttpRequest } from "../../transport/http.ts";
import { tooBusy } from "../../transport/too-busy.ts";
import { UserQuota } from "../../transport/user-quota.ts";
import { Seats } from "./seats.ts";

const PROBE = /^\/(healthz|livez|readyz)(\/|$)/;
const HEAD_BYTES_PER_ROOM = 64 * 1024;
/** Parsed, a selector takes up to 80 times its size. */
const MOST_SELECTOR_BYTES = 8 * 2 ** 20;

export class InFlight {
  readonly #options: LimitOptions;
  readonly #reads: Seats;
  readonly #writes: Seats;
  readonly #watchesOf = new Map<string, number>();
  readonly #selectorBytes = new UserQuota(MOST_SELECTOR_BYTES);
  #watches = 0;

  constructor(options: LimitOptions, clock: Clock) {
    this.#options = options;
    this.#reads = new Seats("reads", boundOf(options.maxRequestsInflight), clock);
    this.#writes = new Seats("writes", boundOf(options.maxMutatingRequestsInflight), clock);
  }

  /** Undefined for a request that needs no place. */
  placesFor({ method }: HttpRequest, { path }: Attributes, user: UserInfo): Seats | undefined {
    if (user.groups.includes(MASTERS)) return undefined;
    if (method !== "GET" && method !== "HEAD") return this.#writes;
    return path !== undefined && PROBE.test(path) ? undefined : this.#reads;
  }

  /** Counts a watch until the returned function is called, or throws a 429. */
  openWatch(holder: string, user: UserInfo): () => void {
    if (!user.groups.includes(MASTERS)) this.#checkWatches(holder);
    this.#countWatch(holder, 1);
    return () => this.#countWatch(holder, -1);
  }

  /** Counts the URL of a large selector until the returned function is called, or throws a 429. */
  holdSelectors(holder: string, bytes: number): () => void {
    if (!this.#selectorBytes.take(holder, bytes)) throw tooBusy("too many large selectors are in use");
    return () => this.#selectorBytes.giveBack(holder, bytes);
  }

  #checkWatches(holder: string): void {
    const { maxWatches, maxWatchesPerUser } = this.#options;
    if ((this.#watchesOf.get(holder) ?? 0) >= boundOf(maxWatchesPerUser))
      throw tooBusy(`a user can have ${maxWatchesPerUser} watches open`);
    if (this.#watches >= boundOf(maxWatches)) throw tooBusy("the server has as many watches open as it may");
  }

  #countWatch(holder: string, change: number): void {
    const count = (this.#watchesOf.get(holder) ?? 0) + change;
    if (count > 0) this.#watchesOf.set(holder, count);
    else this.#watchesOf.delete(holder);
    this.#watches += change;
  }
}

/** A waiting request keeps its URL and headers, so a large one counts as several. */
export function roomFor({ url, headers }: HttpRequest): number {
  let bytes = url.length;
  for (const [name, values] of headers) for (const value of values) bytes += name.length + value.length;
  return Math.ceil(bytes / HEAD_BYTES_PER_ROOM);
}
