// Builds the authenticator chain, in the order in which credentials are tried. One that no flag enables is not loaded.
// Upstream: k8s.io/kubernetes/pkg/kubeapiserver/authenticator/config.go.
import type { Authenticator, TokenAuthenticator } from "../../../authn/authenticator.ts";
import { bootstrapTokenAuthenticator } from "../../../authn/bootstrap-token.ts";
import { type AnonymousAccess, bearerAuthenticator, requestChain, tokenChain } from "../../../authn/chain.ts";
import { clientCertificateAuthenticator } from "../../../authn/client-certificate.ts";
import { refusingRevoked, refusingRevokedTokens } from "../../../authn/revocation.ts";
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import { serviceAccountAuthenticator } from "../../../authn/service-account.ts";
import { TokenUse } from "../../../authn/token-use.ts";
import { LiveObjects } from "../../../tokens/live-objects.ts";
import { TokenVerifier } from "../../../tokens/verifier.ts";
import { apiAudiencesOf, validateAuthenticationOptions } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

type LegacyAuthenticatorFactory = (live: LiveObjects) => TokenAuthenticator;

export async function buildAuthentication(
  deps: ServerDeps,
  legacy: LegacyAuthenticatorFactory,
  revocations: RevocationIndex,
): Promise<{ tokens: TokenAuthenticator; authenticator: Authenticator }> {
  const { options } = deps;
  validateAuthenticationOptions(options);
  const configured =
    options.authenticationConfig || options.oidcIssuerUrl
      ? await (await import("./configured.ts")).loadAuthenticationConfig(deps)
      : undefined;
  const members = await buildTokenAuthenticators(
    deps,
    buildServiceAccountAuthenticators(deps, legacy),
    configured?.jwts,
    revocations,
  );
  const tokens = refusingRevokedTokens(tokenChain(members), revocations, options.serviceAccountIssuer);
  const anonymous = anonymousAccess(deps, configured?.anonymous);
  return {
    tokens,
    authenticator: requestChain(await buildRequestAuthenticators(deps, tokens, revocations), { anonymous }),
  };
}

function buildServiceAccountAuthenticators(
  { options, keys, store, clock, metrics }: ServerDeps,
  legacy: LegacyAuthenticatorFactory,
): TokenAuthenticator[] {
  const live = new LiveObjects(store);
  const verifier = new TokenVerifier({
    keys: keys.tokenKeys,
    issuers: options.serviceAccountIssuer,
    apiAudiences: apiAudiencesOf(options),
    live,
    clock,
  });
  return [serviceAccountAuthenticator(verifier, new TokenUse(metrics, clock)), legacy(live)];
}

async function buildTokenAuthenticators(
  deps: ServerDeps,
  own: readonly TokenAuthenticator[],
  jwts: TokenAuthenticator | undefined,
  revocations: RevocationIndex,
): Promise<TokenAuthenticator[]> {
  const { options, store, clock, log } = deps;
  const apiAudiences = apiAudiencesOf(options);
  const members: TokenAuthenticator[] = [];
  if (options.tokenAuthFile) {
    const { tokenFileAuthenticator } = await import("../../../authn/token-file.ts");
    members.push(tokenFileAuthenticator(options.tokenAuthFile, apiAudiences, log));
  }
  members.push(...own);
  if (options.enableBootstrapTokenAuth) members.push(bootstrapTokenAuthenticator(store, apiAudiences, clock));
  if (jwts) members.push(jwts);
  if (options.authenticationTokenWebhookConfigFile) {
    const { buildTokenWebhook } = await import("./token-webhook.ts");
    const local = refusingRevokedTokens(tokenChain(own), revocations, options.serviceAccountIssuer);
    members.push(buildTokenWebhook(deps, options.authenticationTokenWebhookConfigFile, local, revocations));
  }
  return members;
}

async function buildRequestAuthenticators(
  deps: ServerDeps,
  tokens: TokenAuthenticator,
  revocations: RevocationIndex,
): Promise<Authenticator[]> {
  const { options, keys, clock } = deps;
  const members = [
    clientCertificateAuthenticator(() => keys.clientAuthorities, clock),
    bearerAuthenticator(tokens, apiAudiencesOf(options)),
  ];
  if (options.requestheaderClientCaFile) {
    const { buildFrontProxyAuthenticator } = await import("./front-proxy.ts");
    members.unshift(buildFrontProxyAuthenticator(deps, revocations));
  }
  return members.map((member) => refusingRevoked(member, revocations, () => keys.clientAuthorities));
}

function anonymousAccess({ options }: ServerDeps, configured: AnonymousAccess | undefined): AnonymousAccess {
  const access = configured ?? options.anonymousAuth ?? true;
  // Anonymous access with AlwaysAllow would let anybody do anything, so AlwaysAllow turns it off.
  return access === true ? !options.authorizationMode.includes("AlwaysAllow") : access;
}
