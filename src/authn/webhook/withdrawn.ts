// A webhook that checks only a signature, or that remembers an answer, would let a withdrawn token back in.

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

/** Keeps from `remote` a token that is revoked, and one of this server's own that is good for no audience any more. */
export function withholdingWithdrawn(
  remote: TokenAuthenticator,
  own: OwnTokens,
  revocations: RevocationIndex,
): TokenAuthenticator {
  const objection = async (token: string, jwt: Jwt): Promise<Authentication | undefined> => {
    const { jti, aud } = jwt.payload;
    if (typeof jti === "string" && revocations.has(tokenId(jti))) return REVOKED_CREDENTIAL;
    if (!own.signed(jwt)) return undefined;
    const audiences = [...own.apiAudiences, ...[aud].flat().filter((each) => typeof each === "string")];
    const { outcome } = await own.authenticator.authenticateToken(token, audiences, () => {});
    // The cause is already among the chain's failures.
    return outcome === "accepted" ? undefined : PASSED;
  };
  return {
    authenticateToken(token, audiences, warn, recall): Awaitable<Authentication> {
      const ask = (): Awaitable<Authentication> => remote.authenticateToken(token, audiences, warn, recall);
      const canonical = inCanonicalSpelling(token);
      const jwt = parseJwt(canonical);
      return jwt ? unlessObjected(() => objection(canonical, jwt), ask) : ask();
    },
  };
}

/** The token can be withdrawn while the answer is on its way. */
async function unlessObjected(
  objection: () => Promise<Authentication | undefined>,
  ask: () => Awaitable<Authentication>,
): Promise<Authentication> {
  const before = await objection();
  if (before) return before;
  const answer = await ask();
  return (await objection()) ?? answer;
}

/** Other readers of base64 forgive padding, stray characters and the other alphabet. */
function inCanonicalSpelling(token: string): string {
  return token
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replace(/[^\w.-]/g, "");
}
