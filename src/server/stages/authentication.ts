import type { Authenticator, TokenAuthenticator } from "../../authn/authenticator.ts";
import { bearerAuthenticator } from "../../authn/bearer.ts";
import { bootstrapTokenAuthenticator } from "../../authn/bootstrap-token.ts";
import { clientCertificateAuthenticator } from "../../authn/client-certificate.ts";
import { requestChain } from "../../authn/request-chain.ts";
import { refusingRevoked } from "../../authn/revocation.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import { serviceAccountAuthenticator } from "../../authn/service-account.ts";
import { tokenChain } from "../../authn/token-chain.ts";
import { LiveObjects } from "../../tokens/live-objects.ts";
import { TokenVerifier } from "../../tokens/verifier.ts";
import type { Foundation } from "../foundation.ts";
import { apiAudiencesOf } from "../options.ts";

export async function tokenAuthentication(
  { options, keys, store, clock, log }: Foundation,
  legacy: (live: LiveObjects) => TokenAuthenticator,
): Promise<TokenAuthenticator> {
  const apiAudiences = apiAudiencesOf(options);
  const members: TokenAuthenticator[] = [];
  if (options.tokenAuthFile) {
    const { tokenFileAuthenticator } = await import("../../authn/token-file.ts");
    members.push(tokenFileAuthenticator(options.tokenAuthFile, apiAudiences, log));
  }
  const live = new LiveObjects(store);
  const verifier = new TokenVerifier({
    keys: keys.tokenKeys,
    issuers: options.serviceAccountIssuer,
    apiAudiences,
    live,
    clock,
  });
  members.push(serviceAccountAuthenticator(verifier), legacy(live));
  if (options.enableBootstrapTokenAuth) members.push(bootstrapTokenAuthenticator(store, apiAudiences, clock));
  return tokenChain(members);
}

export function requestAuthentication(
  { options, keys, clock }: Foundation,
  tokens: TokenAuthenticator,
  revocations: RevocationIndex,
): Authenticator {
  const members = [
    clientCertificateAuthenticator(() => keys.clientAuthorities, clock),
    bearerAuthenticator(tokens, apiAudiencesOf(options)),
  ];
  // Together the two would let anybody do anything.
  const anonymous = options.anonymousAuth && !options.authorizationMode.includes("AlwaysAllow");
  return requestChain(
    members.map((member) => refusingRevoked(member, revocations, () => keys.clientAuthorities)),
    { anonymous },
  );
}
