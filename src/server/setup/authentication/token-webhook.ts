// Builds the token webhook authenticator from the --authentication-token-webhook-* flags.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/authenticator/config.go.
import type { TokenAuthenticator } from "../../../authn/authenticator.ts";
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import { WebhookAuthenticator } from "../../../authn/webhook/authenticator.ts";
import { withRevocationChecks } from "../../../authn/webhook/revocation-checks.ts";
import { rateLimitedLog } from "../../../base/log.ts";
import { readKubeconfig } from "../../../outbound/kubeconfig.ts";
import { LEGACY_ISSUER } from "../../../tokens/claims.ts";
import type { Jwt } from "../../../tokens/jwt.ts";
import { apiAudiencesOf, DEFAULT_WEBHOOK_CACHE_TTL, DEFAULT_WEBHOOK_VERSION } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

/** `own` authenticates the tokens that this server signs. */
export function buildTokenWebhook(
  { options, keys, clock, log, metrics }: ServerDeps,
  kubeconfig: string,
  own: TokenAuthenticator,
  revocations: RevocationIndex,
): TokenAuthenticator {
  const apiAudiences = apiAudiencesOf(options);
  const webhook = new WebhookAuthenticator({
    endpoint: readKubeconfig(kubeconfig),
    version: options.authenticationTokenWebhookVersion ?? DEFAULT_WEBHOOK_VERSION,
    cacheTtl: options.authenticationTokenWebhookCacheTtl ?? DEFAULT_WEBHOOK_CACHE_TTL,
    apiAudiences,
    clock,
    log: rateLimitedLog(log, clock),
    metrics,
  });
  const issuers: readonly unknown[] = [...options.serviceAccountIssuer, LEGACY_ISSUER];
  const signed = (jwt: Jwt): boolean =>
    issuers.includes(jwt.payload.iss) && (keys.tokenKeys.signerOf(jwt) ?? keys.legacyKey?.signerOf(jwt)) !== undefined;
  return withRevocationChecks(webhook, { signed, authenticator: own, apiAudiences }, revocations);
}
