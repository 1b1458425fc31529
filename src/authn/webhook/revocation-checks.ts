// Keeps revoked and invalidated tokens from the token webhook, which might accept them by signature or from its cache.

import type { Awaitable } from "../../base/async.ts";
import { tokenId } from "../../tokens/claims.ts";
import { type Jwt, parseJwt } from "../../tokens/jwt.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "../authenticator.ts";
import { REVOKED_CREDENTIAL } from "../revocation.ts";
import type { RevocationIndex } from "../revocation-index.ts";

export interface OwnTokens {
  /** Whether this server is the token's issuer and one of its keys made the signature. */
  signed(jwt: Jwt): boolean;
  /** The authenticator of such tokens. */
  readonly authenticator: TokenAuthenticator;
  readonly apiAudiences: readonly string[];
}

/** Never sends `remote` a revoked token, or one that this server issued and would refuse for every audience. */
export function withRevocationChecks(
  remote: TokenAuthenticator,
  own: OwnTokens,
  revocations: RevocationIndex,
): TokenAuthenticator {
  const checkLocally = async (token: string, jwt: Jwt): Promise<Authentication | undefined> => {
    const { jti, aud } = jwt.payload;
    if (typeof jti === "string" && revocations.has(tokenId(jti))) return REVOKED_CREDENTIAL;
    if (!own.signed(jwt)) return undefined;
    const audiences = [...own.apiAudiences, ...[aud].flat().filter((each) => typeof each === "string")];
    const { outcome } = await own.authenticator.authenticateToken(token, audiences, () => {});
    // The cause is already among the chain's failures.
    return outcome === "accepted" ? undefined : PASSED;
  };
  return {
    authenticateToken(token, audiences, warn, webhookCache): Awaitable<Authentication> {
      const callWebhook = (): Awaitable<Authentication> =>
        remote.authenticateToken(token, audiences, warn, webhookCache);
      const canonical = canonicalize(token);
      const jwt = parseJwt(canonical);
      return jwt ? checkAround(() => checkLocally(canonical, jwt), callWebhook) : callWebhook();
    },
  };
}

/** Checks before and after the call, since the token can be revoked while the webhook's answer is on its way. */
async function checkAround(
  checkLocally: () => Promise<Authentication | undefined>,
  callWebhook: () => Awaitable<Authentication>,
): Promise<Authentication> {
  const before = await checkLocally();
  if (before) return before;
  const answer = await callWebhook();
  return (await checkLocally()) ?? answer;
}

/** A webhook may accept base64 with padding, stray characters or the other alphabet, so these must not hide a token. */
function canonicalize(token: string): string {
  return token
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replace(/[^\w.-]/g, "");
}
