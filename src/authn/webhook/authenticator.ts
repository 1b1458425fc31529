// Authenticates bearer tokens with a TokenReview webhook.
// Upstream: k8s.io/apiserver/plugin/pkg/authenticator/token/webhook/webhook.go.
import type { Awaitable } from "../../base/async.ts";
import { Cache, LoadingCache } from "../../base/cache.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Counter, MetricFamily, Metrics } from "../../base/metrics.ts";
import type { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { messageOf } from "../../base/usage-error.ts";
import { StatusError } from "../../model/status.ts";
import { hashToken } from "../../tokens/signed-tokens.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "../authenticator.ts";
import { type ReviewStatus, sendTokenReview, type TokenWebhook } from "./review.ts";

interface Options extends TokenWebhook {
  readonly cacheTtl: number;
  /** What an answer without audiences counts as having. */
  readonly apiAudiences: readonly string[];
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
}

const MAX_ACCEPTED_ENTRIES = 20_000;
const MAX_REFUSED_ENTRIES = 2048;
const MAX_ERROR_LENGTH = 500;

/** Accepted tokens are cached apart from refused ones, so that made-up tokens cannot evict them. */
export class WebhookAuthenticator implements TokenAuthenticator {
  readonly #options: Options;
  readonly #accepted: Cache<Authentication>;
  readonly #refused: LoadingCache<Authentication>;
  readonly #lookups: MetricFamily<Counter>;
  #lastError: string | undefined;

  constructor(options: Options) {
    const { clock, cacheTtl, metrics } = options;
    this.#options = options;
    this.#accepted = new Cache(MAX_ACCEPTED_ENTRIES, clock);
    const ttlOf = ({ outcome }: Authentication): number => (outcome === "passed" ? cacheTtl : 0);
    this.#refused = new LoadingCache({ clock, maxEntries: MAX_REFUSED_ENTRIES, ttlOf });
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
    webhookCache?: RequestWebhookCache,
  ): Awaitable<Authentication> {
    const key = hashToken(JSON.stringify([token, wanted]));
    const find = (): Awaitable<Authentication> => {
      const answer = this.#accepted.get(key) ?? this.#refused.get(key, () => this.#review(key, token, wanted));
      this.#lookups.with(answer instanceof Promise ? "miss" : "hit").add();
      return answer instanceof Promise ? answer.catch((thrown) => this.#failed(thrown)) : answer;
    };
    return webhookCache ? webhookCache.once(this, key, this.#options.clock, find) : find();
  }

  async #review(key: string, token: string, audiences: readonly string[]): Promise<Authentication> {
    const { clock, cacheTtl } = this.#options;
    const answer = this.#toAuthentication(
      await sendTokenReview(this.#options, { token, audiences }, clock),
      token,
      audiences,
    );
    if (answer.outcome === "accepted") this.#accepted.set(key, answer, cacheTtl);
    this.#lastError = undefined;
    return answer;
  }

  #toAuthentication(
    { user, audiences: tokenAudiences, error }: ReviewStatus,
    token: string,
    wanted: readonly string[],
  ): Authentication {
    const audiences = (tokenAudiences.length > 0 ? tokenAudiences : this.#options.apiAudiences).filter((each) =>
      wanted.includes(each),
    );
    if (audiences.length === 0) return PASSED;
    if (user) return { outcome: "accepted", user, audiences };
    return error
      ? { outcome: "failed", reason: error.replaceAll(token, "[the token]").slice(0, MAX_ERROR_LENGTH) }
      : PASSED;
  }

  #failed(thrown: unknown): Authentication {
    // The webhook's own message may quote the token.
    const error = thrown instanceof StatusError ? `it answered with code ${thrown.code}` : messageOf(thrown);
    if (error !== this.#lastError) this.#options.log.warn("the token webhook failed", { error });
    this.#lastError = error;
    return { outcome: "failed", reason: "the token webhook gave no usable answer" };
  }
}
