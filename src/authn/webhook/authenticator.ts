import type { Awaitable } from "../../base/async.ts";
import { Cache, LoadingCache } from "../../base/cache.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Count, Family, Metrics } from "../../base/metrics.ts";
import type { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { messageOf } from "../../base/usage-error.ts";
import { StatusError } from "../../model/status.ts";
import { digestOf } from "../../tokens/signed-tokens.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "../authenticator.ts";
import { type ReviewStatus, review, type TokenWebhook } from "./review.ts";

interface Options extends TokenWebhook {
  readonly cacheTtl: number;
  /** What an answer without audiences counts as having. */
  readonly apiAudiences: readonly string[];
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
}

const MOST_ACCEPTED = 20_000;
const MOST_REFUSED_OR_OPEN = 2048;
const LONGEST_ERROR = 500;

/** Asks another server. Acceptances are cached apart from refusals, so that made-up tokens cannot push them out. */
export class WebhookAuthenticator implements TokenAuthenticator {
  readonly #options: Options;
  readonly #accepted: Cache<Authentication>;
  readonly #others: LoadingCache<Authentication>;
  readonly #lookups: Family<Count>;
  #complaint: string | undefined;

  constructor(options: Options) {
    const { clock, cacheTtl, metrics } = options;
    this.#options = options;
    this.#accepted = new Cache(MOST_ACCEPTED, clock);
    const ttlOf = ({ outcome }: Authentication): number => (outcome === "passed" ? cacheTtl : 0);
    this.#others = new LoadingCache({ clock, maxEntries: MOST_REFUSED_OR_OPEN, ttlOf });
    this.#lookups = metrics.counter({
      name: "authentication_token_cache_request_total",
      help: "Look-ups in the cache of the token webhook's answers.",
      labels: ["status"],
    });
  }

  authenticateToken(
    token: string,
    wanted: readonly string[],
    _warn: unknown,
    recall?: RequestWebhookCache,
  ): Awaitable<Authentication> {
    const key = digestOf(JSON.stringify([token, wanted]));
    const find = (): Awaitable<Authentication> => {
      const answer = this.#accepted.get(key) ?? this.#others.get(key, () => this.#ask(key, token, wanted));
      this.#lookups.with(answer instanceof Promise ? "miss" : "hit").add();
      return answer instanceof Promise ? answer.catch((thrown) => this.#failed(thrown)) : answer;
    };
    return recall ? recall.once(this, key, this.#options.clock, find) : find();
  }

  async #ask(key: string, token: string, audiences: readonly string[]): Promise<Authentication> {
    const { clock, cacheTtl } = this.#options;
    const answer = this.#judge(await review(this.#options, { token, audiences }, clock), token, audiences);
    if (answer.outcome === "accepted") this.#accepted.set(key, answer, cacheTtl);
    this.#complaint = undefined;
    return answer;
  }

  #judge({ user, audiences: held, error }: ReviewStatus, token: string, wanted: readonly string[]): Authentication {
    const audiences = (held.length > 0 ? held : this.#options.apiAudiences).filter((each) => wanted.includes(each));
    if (audiences.length === 0) return PASSED;
    if (user) return { outcome: "accepted", user, audiences };
    return error
      ? { outcome: "failed", reason: error.replaceAll(token, "[the token]").slice(0, LONGEST_ERROR) }
      : PASSED;
  }

  #failed(thrown: unknown): Authentication {
    // The webhook's own message may quote the token.
    const error = thrown instanceof StatusError ? `it answered with code ${thrown.code}` : messageOf(thrown);
    if (error !== this.#complaint) this.#options.log.warn("the token webhook failed", { error });
    this.#complaint = error;
    return { outcome: "failed", reason: "the token webhook gave no usable answer" };
  }
}
