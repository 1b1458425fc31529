// Authenticates the JWTs of external issuers, such as OpenID Connect providers.
// Upstream: k8s.io/apiserver/plugin/pkg/authenticator/token/oidc/oidc.go.
import { hash } from "node:crypto";
import type { Awaitable } from "../../base/async.ts";
import { type Clock, SECOND } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Histogram, MetricFamily, Metrics } from "../../base/metrics.ts";
import type { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { parseJwt } from "../../tokens/jwt.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "../authenticator.ts";
import type { JwtIssuer } from "./issuer.ts";
import { IssuerKeys } from "./issuer-keys.ts";
import { IssuerTokens } from "./issuer-tokens.ts";

interface Options {
  readonly apiAudiences: readonly string[];
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
}

interface TrustedIssuer {
  readonly tokens: IssuerTokens;
  readonly label: string;
}

const LATENCY = {
  name: "apiserver_authentication_jwt_authenticator_latency_seconds",
  help: "How long the check of a configured issuer's token took.",
  labels: ["result", "jwt_issuer_hash"],
};

/** Google's tokens may leave the scheme out of their issuer. */
const GOOGLE = "accounts.google.com";

/** Whatever its `aud`, an accepted token counts as having the API audiences and no others. */
export class JwtAuthenticator implements TokenAuthenticator {
  readonly #options: Options;
  readonly #latency: MetricFamily<Histogram>;
  #issuers = new Map<unknown, TrustedIssuer>();
  #keys = new Map<string, IssuerKeys>();

  constructor(options: Options) {
    this.#options = options;
    this.#latency = options.metrics.histogram(
      LATENCY,
      [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    );
  }

  /** Replaces the trusted issuers at once. An issuer whose location is unchanged keeps its fetched keys. */
  trust(issuers: readonly JwtIssuer[]): void {
    const { clock, log } = this.#options;
    const earlier = this.#keys;
    this.#keys = new Map();
    this.#issuers = new Map();
    for (const issuer of issuers) {
      const locationKey = JSON.stringify(issuer.location);
      const keys = earlier.get(locationKey) ?? new IssuerKeys(issuer.location, clock, log);
      earlier.delete(locationKey);
      this.#keys.set(locationKey, keys);
      const { url } = issuer.location;
      this.#issuers.set(url, { tokens: new IssuerTokens(issuer, keys, clock), label: `sha256:${hash("sha256", url)}` });
    }
    for (const keys of earlier.values()) keys.stop();
  }

  authenticateToken(
    token: string,
    wanted: readonly string[],
    warn: (text: string) => void,
    webhookCache?: RequestWebhookCache,
  ): Awaitable<Authentication> {
    const issuers = this.#issuers;
    const jwt = issuers.size > 0 ? parseJwt(token) : undefined;
    const trusted = jwt && issuers.get(jwt.payload.iss === GOOGLE ? `https://${GOOGLE}` : jwt.payload.iss);
    const audiences = wanted.filter((audience) => this.#options.apiAudiences.includes(audience));
    if (!jwt || !trusted || audiences.length === 0) return PASSED;
    const start = performance.now();
    const conclude = (answer: Authentication): Awaitable<Authentication> => {
      // The configuration was replaced during the wait.
      if (issuers !== this.#issuers) return this.authenticateToken(token, wanted, warn, webhookCache);
      const result = answer.outcome === "accepted" ? "success" : "failure";
      this.#latency.with(result, trusted.label).observe((performance.now() - start) / SECOND);
      return answer.outcome === "accepted" ? { ...answer, audiences } : answer;
    };
    const answer = trusted.tokens.check(token, jwt, webhookCache);
    return answer instanceof Promise ? answer.then(conclude) : conclude(answer);
  }
}
