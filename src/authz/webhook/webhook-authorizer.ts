// Authorizes requests with a SubjectAccessReview webhook.
// Upstream: k8s.io/apiserver/plugin/pkg/authorizer/webhook/webhook.go.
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
import { type AccessReviewStatus, type ReviewConnection, sendReview } from "./review-client.ts";
import { buildReviewSpec } from "./review-spec.ts";
import { type WebhookMetrics, webhookMetrics } from "./webhook-metrics.ts";

export const FAILURE_POLICIES = ["NoOpinion", "Deny"] as const;
export const MAX_WEBHOOK_TIMEOUT_MS = 30 * SECOND;
export const DEFAULT_AUTHORIZED_TTL = 5 * MINUTE;
export const DEFAULT_UNAUTHORIZED_TTL = 30 * SECOND;

export interface Webhook extends ReviewConnection {
  readonly name: string;
  readonly failurePolicy: (typeof FAILURE_POLICIES)[number];
  /** In milliseconds. With 0 such answers are not kept. */
  readonly authorizedTtl: number;
  readonly unauthorizedTtl: number;
  /** Evaluates the match conditions. Throws if one cannot be evaluated. */
  readonly matches?: ((spec: AccessReviewSpec) => boolean) | undefined;
}

export interface WebhookDeps {
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
}

const MAX_CACHE_ENTRIES = 8192;
const MAX_ANONYMOUS_CACHE_ENTRIES = 256;
const MAX_CACHED_ATTRIBUTE_BYTES = 10_000;

const selectorHashes = new WeakMap<readonly Requirement[], string>();

/** It never throws: a failure is a verdict with an error, and never an allow. */
export class WebhookAuthorizer implements Authorizer {
  readonly #webhook: Webhook;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #metrics: WebhookMetrics;
  readonly #cache: LoadingCache<AccessReviewStatus & { readonly ttl: number }>;
  /** A separate cache, so that anonymous callers cannot evict others' answers or use up their in-flight calls. */
  readonly #anonymousCache: LoadingCache<AccessReviewStatus & { readonly ttl: number }>;
  #quietUntil = 0;

  constructor(webhook: Webhook, { clock, log, metrics }: WebhookDeps) {
    this.#webhook = webhook;
    this.#clock = clock;
    this.#log = log;
    this.#metrics = webhookMetrics(metrics);
    // With caching of allows turned off, a request must not share a review that was sent before it arrived.
    const unshared = webhook.authorizedTtl === 0;
    this.#cache = new LoadingCache({ clock, maxEntries: MAX_CACHE_ENTRIES, ttlOf: ({ ttl }) => ttl, unshared });
    this.#anonymousCache = new LoadingCache({
      clock,
      maxEntries: MAX_ANONYMOUS_CACHE_ENTRIES,
      ttlOf: ({ ttl }) => ttl,
      unshared: true,
    });
  }

  authorize(request: AccessRequest): Awaitable<Verdict> {
    const key = buildCacheKey(request);
    const decide = (): Awaitable<Verdict> => {
      const spec = buildReviewSpec(request);
      return this.#checkMatchConditions(spec) ?? this.#review(key, spec, request.action);
    };
    return request.webhookCache ? request.webhookCache.once(this, key, this.#clock, decide) : decide();
  }

  #checkMatchConditions(spec: AccessReviewSpec): Verdict | undefined {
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

  #review(key: string, spec: AccessReviewSpec, action: Attributes): Awaitable<Verdict> {
    const cache = spec.user === ANONYMOUS ? this.#anonymousCache : this.#cache;
    const answer = cache.get(createHash("sha256").update(key).digest("base64"), async () => {
      const fresh = await this.#send(spec);
      const ttl = fresh.allowed ? this.#webhook.authorizedTtl : this.#webhook.unauthorizedTtl;
      return { ...fresh, ttl: countAttributeBytes(action) < MAX_CACHED_ATTRIBUTE_BYTES ? ttl : 0 };
    });
    if (!(answer instanceof Promise)) return this.#toVerdict(answer);
    return answer.then(
      (fresh) => this.#toVerdict(fresh),
      (thrown) => this.#failed(thrown),
    );
  }

  async #send(spec: AccessReviewSpec): Promise<AccessReviewStatus> {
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

  #toVerdict({ allowed, denied, reason }: AccessReviewStatus): Verdict {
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

/** A watch is reauthorized before each event, so its selectors, which may be long, are hashed only once. */
function buildCacheKey({ user, action }: AccessRequest): string {
  if (action.path !== undefined) return JSON.stringify(buildReviewSpec({ user, action }));
  const { fieldSelector, labelSelector, ...rest } = action;
  return JSON.stringify([
    buildReviewSpec({ user, action: rest }),
    hashSelector(fieldSelector),
    hashSelector(labelSelector),
  ]);
}

function hashSelector(selector: readonly Requirement[] | undefined): string {
  if (!selector?.length) return "";
  const digest = selectorHashes.get(selector) ?? createHash("sha256").update(JSON.stringify(selector)).digest("base64");
  selectorHashes.set(selector, digest);
  return digest;
}

/** Any caller can choose these attributes, and could fill the cache with large ones. */
function countAttributeBytes(action: Attributes): number {
  return Object.values(action).reduce((sum, part) => sum + (typeof part === "string" ? Buffer.byteLength(part) : 0), 0);
}
