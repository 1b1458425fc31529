// Counts what requests hold: seats, open watches and large selectors.
// Upstream: k8s.io/apiserver/pkg/server/filters/maxinflight.go.

import type { Clock } from "../../../base/clock.ts";
import type { Attributes } from "../../../model/attributes.ts";
import { MASTERS, type UserInfo } from "../../../model/users.ts";
import { boundOf, type LimitOptions } from "../../config/limits.ts";
import type { HttpRequest } from "../../transport/http.ts";
import { tooBusy } from "../../transport/too-busy.ts";
import { UserQuota } from "../../transport/user-quota.ts";
import { Seats } from "./seats.ts";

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
    this.#reads = new Seats("reads", boundOf(options.maxRequestsInflight), clock);
    this.#writes = new Seats("writes", boundOf(options.maxMutatingRequestsInflight), clock);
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
    if (!this.#selectorBytes.take(quotaKey, bytes)) throw tooBusy("too many large selectors are in use");
    return () => this.#selectorBytes.giveBack(quotaKey, bytes);
  }

  #checkWatches(quotaKey: string): void {
    const { maxWatches, maxWatchesPerUser } = this.#options;
    if ((this.#watchesByUser.get(quotaKey) ?? 0) >= boundOf(maxWatchesPerUser))
      throw tooBusy(`a user can have ${maxWatchesPerUser} watches open`);
    if (this.#watches >= boundOf(maxWatches)) throw tooBusy("the server has as many watches open as it may");
  }

  #countWatch(quotaKey: string, change: number): void {
    const count = (this.#watchesByUser.get(quotaKey) ?? 0) + change;
    if (count > 0) this.#watchesByUser.set(quotaKey, count);
    else this.#watchesByUser.delete(quotaKey);
    this.#watches += change;
  }
}
