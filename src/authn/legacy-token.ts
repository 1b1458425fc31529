// Authenticates legacy ServiceAccount tokens, which are kept in Secrets.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/legacy.go.
import type { Clock } from "../base/clock.ts";
import { serviceAccountGroups, serviceAccountUsername } from "../model/users.ts";
import { LEGACY_ISSUER, type LegacyClaims, parseLegacyClaims } from "../tokens/claims.ts";
import type { LegacyLookup } from "../tokens/legacy-lookup.ts";
import { explainRefusal, type TokenRefusal } from "../tokens/refusal.ts";
import { SignedTokens, type VerifyingKeys } from "../tokens/signed-tokens.ts";
import { checkRegisteredClaims } from "../tokens/verifier.ts";
import { type Authentication, PASSED, type TokenAuthenticator } from "./authenticator.ts";
import type { SecretState, TokenUse } from "./token-use.ts";

interface Options {
  readonly keys: VerifyingKeys;
  readonly apiAudiences: readonly string[];
  readonly clock: Clock;
  /** Without it a signature is enough, and only removing the key revokes a token. */
  readonly lookup: LegacyLookup | "unsafe-no-lookup";
  readonly use: TokenUse;
  /** Called at each use, so it must be cheap and not wait. */
  noteUse(namespace: string, secretName: string): void;
}

const AUTOMATIC =
  "this token comes from an automatically generated Secret, and is retired once it goes unused: get tokens from TokenRequest, or from a Secret that you make";

/** These tokens never expire. They have no credential id: deleting the Secret revokes one. */
export function legacyTokenAuthenticator({
  keys,
  apiAudiences,
  clock,
  lookup,
  noteUse,
  use,
}: Options): TokenAuthenticator {
  const tokens = new SignedTokens({ keys, issuers: [LEGACY_ISSUER], parse: parseLegacyClaims });
  const lookUp = (claims: LegacyClaims, digest: string): { refusal?: TokenRefusal; secret?: SecretState } => {
    if (lookup === "unsafe-no-lookup") return {};
    const refusal = lookup.check(claims, digest);
    if (refusal) return { refusal, secret: refusal.code === "invalidated" ? "invalidated" : undefined };
    return { secret: lookup.isAutomatic(claims) ? "automatic" : "manual" };
  };
  return {
    authenticateToken(token, wanted, warn, webhookCache, annotate): Authentication {
      const signed = tokens.open(token);
      if ("code" in signed) return signed.code === "foreign" ? PASSED : failed(signed);
      const result = checkRegisteredClaims(signed.claims, wanted, apiAudiences, clock.now());
      if (!result.valid) return failed(result.refusal);
      const { refusal, secret } = lookUp(signed.claims, signed.digest);
      // An attempt with an invalidated token shows that somebody still needs it, and puts off its deletion.
      if (secret) noteUse(signed.claims.namespace, signed.claims.secretName);
      if (secret === "automatic") warn(AUTOMATIC);
      if (secret || !refusal) use.legacy(signed.claims, secret, webhookCache, annotate);
      return refusal ? failed(refusal) : accepted(signed.claims, result.audiences);
    },
  };
}

function accepted({ namespace, account, after }: LegacyClaims, audiences: readonly string[]): Authentication {
  const username = serviceAccountUsername(namespace, account.name);
  const user = { username, uid: account.uid, groups: serviceAccountGroups(namespace) };
  return { outcome: "accepted", user, audiences, issuance: { after } };
}

function failed(refusal: TokenRefusal): Authentication {
  return { outcome: "failed", reason: explainRefusal(refusal) };
}
