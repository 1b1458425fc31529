// Records in a new token or signing request who asked for it, so that revoking them ends it too.
import type { RevokedUsers } from "../authn/revocation-users.ts";
import { forbidden } from "../model/status.ts";
import type { Issuance } from "../pki/issuance.ts";
import type { StrategyContext } from "../registry/strategy.ts";

const MAX_SOURCES = 32;

/** `usernames` are those whom the credential concerns. Call it before the request's last check of access. */
export function issuanceForRequest(
  revoked: RevokedUsers,
  { caller, kind, name }: StrategyContext,
  usernames: readonly string[],
): Issuance {
  const issuance = revoked.issuanceFor(usernames, caller.credential ?? caller.user);
  if ((issuance.obtainedBy?.length ?? 0) <= MAX_SOURCES) return issuance;
  throw forbidden(
    kind.type.id,
    name,
    `a credential cannot be obtained through more than ${MAX_SOURCES} users in a row`,
  );
}
