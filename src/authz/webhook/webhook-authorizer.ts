import { createHash } from "node:crypto";
import type { Awaitable } from "../../base/async.ts";
import { LoadingCache } from "../../base/cache.ts";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Metrics } from "../../base/metrics.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import type { Requirement } from "../../model/selectors.ts";
import type { AccessReviewSpec } from "../../model/types/authorization.ts";
import { ANONYMOUS } from "../../model/users.ts";
import { type Authorizer, NO_OPINION, type Verdict } from "../authorizer.ts";
import { type Answer, type ReviewConnection, sendReview } from "./review-client.ts";
import { specOf } from "./review-spec.ts";
import { type WebhookMetrics, webhookMetrics } from "./webhook-metrics.ts";

export const FAILURE_POLICIES = ["NoOpinion", "Deny"] as const;
export const LONGEST_TIMEOUT = 30 * SECOND;
export const DEFAULT_AUTHORIZED_TTL = 5 * MINUTE;
export const DEFAULT_UNAUTHORIZED_TTL = 30 * SECOND;

export interface Webhook extends ReviewConnection {
  readonly name: string;
  readonly failurePolicy: (typeof FAILURE_POLICIES)[number];
  /** In milliseconds. With 0 such answers are not kept. */
  readonly authorizedTtl: number;
  readonly unauthorizedTtl: number;
  /** Whether the webhook is to be asked. It throws if that cannot be told. */
  readonly matches?: ((spec: AccessReviewSpec) => boolean) | undefined;
}

export interface Environment {
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
}

const MOST_CACHED = 8192;
const MOST_CACHED_ANONYMOUS = 256;
const LONGEST_CACHED_ATTRIBUTES = 10_000;

const digests = new WeakMap<readonly Requirement[], string>();

/** Asks another server. It never throws: a failure is a verdict with an error, and never an allow. */
export class WebhookAuthorizer implements Authorizer {
  readonly #webhook: Webhook;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #metrics: WebhookMetrics;
  readonly #cache: LoadingCache<Answer & { readonly ttl: number }>;
  /** Apart, so that callers without credentials cannot push out the answers or use up the calls of others. */
  readonly #anonymousCache: LoadingCache<Answer & { readonly ttl: number }>;
  #quietUntil = 0;

  constructor(webhook: Webhook, { clock, log, metrics }: Environment) {
    this.#webhook = webhook;
    this.#clock = clock;
    this.#log = log;
    this.#metrics = webhookMetrics(metrics);
    // Whoever keeps no allows wants none that was given before the request came.
    const unshared = webhook.authorizedTtl === 0;
    this.#cache = new LoadingCache({ clock, maxEntries: MOST_CACHED, ttlOf: ({ ttl }) => ttl, unshared });
    this.#anonymousCache = new LoadingCache({
      clock,
      maxEntries: MOST_CACHED_ANONYMOUS,
      ttlOf: ({ ttl }) => ttl,
      unshared: true,
    });
  }

  authorize(request: AccessRequest): Awaitable<Verdict> {
    const question = questionOf(request);
    const decide = (): Awaitable<Verdict> => {
      const spec = specOf(request);
      return this.#unmatched(spec) ?? this.#consult(question, spec, request.action);
    };
    return request.webhookCache ? request.webhookCache.once(this, question, this.#clock, decide) : decide();
  }

  #unmatched(spec: AccessReviewSpec): Verdict | undefined {
    const { name, matches } = this.#webhook;
    try {
      if (!matches || matches(spec)) return undefined;
      this.#metrics.skipped.with("Webhook", name).add();
      return NO_OPINION;
    } catch (thrown) {
      this.#metrics.conditionErrors.with("Webhook", name).add();
      return this.#failed(thrown);
    }
  }

  #consult(question: string, spec: AccessReviewSpec, action: Attributes): Awaitable<Verdict> {
    const cache = spec.user === ANONYMOUS ? this.#anonymousCache : this.#cache;
    const answer = cache.get(createHash("sha256").update(question).digest("base64"), async () => {
      const fresh = await this.#send(spec);
      const ttl = fresh.allowed ? this.#webhook.authorizedTtl : this.#webhook.unauthorizedTtl;
      return { ...fresh, ttl: sizeOf(action) < LONGEST_CACHED_ATTRIBUTES ? ttl : 0 };
    });
    if (!(answer instanceof Promise)) return this.#verdictOf(answer);
    return answer.then(
      (fresh) => this.#verdictOf(fresh),
      (thrown) => this.#failed(thrown),
    );
  }

  async #send(spec: AccessReviewSpec): Promise<Answer> {
    const started = this.#clock.now();
    let result = "error";
    try {
      const answer = await sendReview(this.#webhook, spec, this.#clock);
      result = "success";
      return answer;
    } finally {
      this.#metrics.calls.with(this.#webhook.name, result).add();
      this.#metrics.seconds.with(this.#webhook.name, result).observe((this.#clock.now() - started) / SECOND);
    }
  }

  #verdictOf({ allowed, denied, reason }: Answer): Verdict {
    const { name } = this.#webhook;
    const because = { by: "webhook", name } as const;
    if (!denied) return allowed ? { decision: "allow", because, reason } : { decision: "no-opinion", reason };
    const error = allowed ? `the authorization webhook "${name}" both allowed and denied the request` : undefined;
    return { decision: "deny", because, reason, error };
  }

  /** The cause can name addresses and policy, so only the log has it, and at most once a second. */
  #failed(thrown: unknown): Verdict {
    const { name, failurePolicy } = this.#webhook;
    if (this.#clock.now() >= this.#quietUntil) {
      this.#quietUntil = this.#clock.now() + SECOND;
      this.#log.error("an authorization webhook failed", { name, failurePolicy, error: messageOf(thrown) });
    }
    const error = `the authorization webhook "${name}" failed: see the server's log`;
    return failurePolicy === "Deny"
      ? { decision: "deny", because: { by: "webhook", name }, error }
      : { decision: "no-opinion", error };
  }
}

/** A watch asks again before each event, which must not cost as much as its selectors are long. */
function questionOf({ user, action }: AccessRequest): string {
  if (action.path !== undefined) return JSON.stringify(specOf({ user, action }));
  const { fieldSelector, labelSelector, ...rest } = action;
  return JSON.stringify([specOf({ user, action: rest }), digestOf(fieldSelector), digestOf(labelSelector)]);
}

function digestOf(selector: readonly Requirement[] | undefined): string {
  if (!selector?.length) return "";
  const digest = digests.get(selector) ?? createHash("sha256").update(JSON.stringify(selector)).digest("base64");
  digests.set(selector, digest);
  return digest;
}

/** The parts of a question that any caller can choose, and could fill the cache with. */
function sizeOf(action: Attributes): number {
  return Object.values(action).reduce((sum, part) => sum + (typeof part === "string" ? Buffer.byteLength(part) : 0), 0);
}
