// The order in which credentials are tried. A way in that no flag asks for is not loaded.
import type { Authenticator, TokenAuthenticator } from "../../../authn/authenticator.ts";
import { bearerAuthenticator } from "../../../authn/bearer.ts";
import { bootstrapTokenAuthenticator } from "../../../authn/bootstrap-token.ts";
import { clientCertificateAuthenticator } from "../../../authn/client-certificate.ts";
import { type AnonymousAccess, requestChain } from "../../../authn/request-chain.ts";
import { refusingRevoked, refusingRevokedTokens } from "../../../authn/revocation.ts";
import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import { serviceAccountAuthenticator } from "../../../authn/service-account.ts";
import { tokenChain } from "../../../authn/token-chain.ts";
import { TokenUse } from "../../../authn/token-use.ts";
import { LiveObjects } from "../../../tokens/live-objects.ts";
import { TokenVerifier } from "../../../tokens/verifier.ts";
import { checkAuthenticationOptions } from "../../config/authentication/options.ts";
import { apiAudiencesOf } from "../../config/options.ts";
import type { ServerDeps } from "../server-deps.ts";

type Legacy = (live: LiveObjects) => TokenAuthenticator;

export async function authentication(
  foundation: ServerDeps,
  legacy: Legacy,
  revocations: RevocationIndex,
): Promise<{ tokens: TokenAuthenticator; authenticator: Authenticator }> {
  const { options } = foundation;
  checkAuthenticationOptions(options);
  const configured =
    options.authenticationConfig || options.oidcIssuerUrl
      ? await (await import("./configured.ts")).configuredAuthentication(foundation)
      : undefined;
  const members = await tokenMembers(foundation, ownTokens(foundation, legacy), configured?.jwts, revocations);
  const tokens = refusingRevokedTokens(tokenChain(members), revocations, options.serviceAccountIssuer);
  const anonymous = anonymousAccess(foundation, configured?.anonymous);
  return { tokens, authenticator: requestChain(await requestMembers(foundation, tokens, revocations), { anonymous }) };
}

function ownTokens({ options, keys, store, clock, metrics }: ServerDeps, legacy: Legacy): TokenAuthenticator[] {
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

async function tokenMembers(
  foundation: ServerDeps,
  own: readonly TokenAuthenticator[],
  jwts: TokenAuthenticator | undefined,
  revocations: RevocationIndex,
): Promise<TokenAuthenticator[]> {
  const { options, store, clock, log } = foundation;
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
    const { tokenWebhook } = await import("./token-webhook.ts");
    members.push(tokenWebhook(foundation, options.authenticationTokenWebhookConfigFile, tokenChain(own), revocations));
  }
  return members;
}

async function requestMembers(
  foundation: ServerDeps,
  tokens: TokenAuthenticator,
  revocations: RevocationIndex,
): Promise<Authenticator[]> {
  const { options, keys, clock } = foundation;
  const members = [
    clientCertificateAuthenticator(() => keys.clientAuthorities, clock),
    bearerAuthenticator(tokens, apiAudiencesOf(options)),
  ];
  if (options.requestheaderClientCaFile) {
    const { frontProxy } = await import("./front-proxy.ts");
    members.unshift(frontProxy(foundation, revocations));
  }
  return members.map((member) => refusingRevoked(member, revocations, () => keys.clientAuthorities));
}

function anonymousAccess({ options }: ServerDeps, configured: AnonymousAccess | undefined): AnonymousAccess {
  const access = configured ?? options.anonymousAuth ?? true;
  // Together the two would let anybody do anything.
  return access === true ? !options.authorizationMode.includes("AlwaysAllow") : access;
}
