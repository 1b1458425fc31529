// Turns the acceptance of a revoked credential into a failure, whichever authenticator gave it.
import type { X509Certificate } from "node:crypto";
import type { Awaitable } from "../base/async.ts";
import { SECOND } from "../base/clock.ts";
import { own } from "../base/json.ts";
import { REVOKED } from "../model/types/kubevouch.ts";
import { CREDENTIAL_ID } from "../model/users.ts";
import { certificateId, validityOf } from "../pki/certificate.ts";
import { tokenId } from "../tokens/claims.ts";
import { parseJwt } from "../tokens/jwt.ts";
import type { Authentication, Authenticator, TokenAuthenticator } from "./authenticator.ts";
import { issuanceOfForeignToken } from "./issuance.ts";
import { equivalentCertificateIds } from "./revocation-forms.ts";
import type { RevocationIndex } from "./revocation-index.ts";

export const REVOKED_CREDENTIAL: Authentication = { outcome: "failed", reason: REVOKED };

/** Expiries are taken only from tokens of `ownIssuers`: another issuer could end a revocation by copying the id. */
export function refusingRevokedTokens(
  tokens: TokenAuthenticator,
  revocations: RevocationIndex,
  ownIssuers: readonly unknown[],
): TokenAuthenticator {
  return {
    authenticateToken: (token, audiences, warn, webhookCache, annotate) =>
      unlessRevoked(
        tokens.authenticateToken(token, audiences, warn, webhookCache, annotate),
        revocations,
        (id) => {
          if (!revocations.has(id)) return false;
          const { iss, jti, exp } = parseJwt(token.trim())?.payload ?? {};
          if (ownIssuers.includes(iss) && typeof jti === "string" && tokenId(jti) === id)
            revocations.recordExpiry(id, typeof exp === "number" ? exp * SECOND : Number.POSITIVE_INFINITY);
          return true;
        },
        token,
      ),
  };
}

/** Wraps each member of a chain, not the chain, so that the request's other credential is still tried. */
export function refusingRevoked(
  member: Authenticator,
  revocations: RevocationIndex,
  authorities: () => readonly X509Certificate[],
): Authenticator {
  const connections = new WeakMap<readonly X509Certificate[], readonly string[]>();
  const isRevoked = (id: string, chain: readonly X509Certificate[]): boolean => {
    const [leaf] = chain;
    const known = connections.get(chain);
    if (!leaf || id !== (known?.[0] ?? certificateId(leaf))) return revocations.has(id);
    const forms = known ?? equivalentCertificateIds(leaf, [...authorities(), ...chain.slice(1)]);
    if (!known) connections.set(chain, forms);
    const revoked = forms.filter((form) => revocations.has(form));
    for (const form of revoked) revocations.recordExpiry(form, validityOf(leaf).notAfter);
    return revoked.length > 0;
  };
  return {
    authenticate: (credentials) =>
      unlessRevoked(member.authenticate(credentials), revocations, (id) => isRevoked(id, credentials.certificates)),
  };
}

/** The index is read after any wait for the answer. */
function unlessRevoked(
  answer: Awaitable<Authentication>,
  revocations: RevocationIndex,
  isRevoked: (id: string) => boolean,
  token?: string,
): Awaitable<Authentication> {
  if (answer instanceof Promise) return answer.then((settled) => unlessRevoked(settled, revocations, isRevoked, token));
  if (answer.outcome !== "accepted" || revocations.isEmpty) return answer;
  const { username, extra } = answer.user;
  const ids = own(extra, CREDENTIAL_ID);
  if (ids?.some(isRevoked)) return REVOKED_CREDENTIAL;
  const { users } = revocations;
  if (users.isEmpty) return answer;
  const needsDate = token !== undefined && !answer.issuance && users.has(username);
  const dated = needsDate ? { ...answer, issuance: issuanceOfForeignToken(token) } : answer;
  return users.ends(username, dated.issuance, ids) ? REVOKED_CREDENTIAL : dated;
}
