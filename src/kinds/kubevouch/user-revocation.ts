// The part of the Revocations' strategy for those that name a user.
import { type Causes, forbiddenField, invalidValue } from "../../model/causes.ts";
import { SECRETS } from "../../model/types/core.ts";
import type { Revocation } from "../../model/types/kubevouch.ts";
import { ANONYMOUS, NODES_GROUP, nodeNameOf } from "../../model/users.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { hasJoined, identifyToken } from "../../tokens/bootstrap-joins.ts";
import { BOOTSTRAP_NAMESPACE } from "../../tokens/bootstrap-secret.ts";
import { holdsJwt } from "../../tokens/jwt.ts";

const MAX_USERNAME_LENGTH = 1024;

/** The status of a new Revocation, which never changes afterwards. */
export function statusAtRevocation(username: string, objects: ObjectReader, now: number): Revocation["status"] {
  const node = nodeNameOf({ username, groups: [NODES_GROUP] });
  const revokedAt = new Date(now).toISOString();
  if (node === undefined) return { revokedAt };
  const bootstrapTokens = [];
  for (const secret of objects.list(SECRETS, BOOTSTRAP_NAMESPACE)) {
    const token = identifyToken(secret);
    if (token) bootstrapTokens.push({ ...token, ...(hasJoined(secret, node) && { ended: true }) });
  }
  return { revokedAt, ...(bootstrapTokens.length > 0 && { bootstrapTokens }) };
}

export function* validateUserSpec(spec: Revocation["spec"]): Causes {
  const problem = usernameProblem(spec.username ?? "");
  if (problem) yield invalidValue("spec.username", undefined, problem);
  if (spec.credentialIDs?.length || spec.certificate)
    yield forbiddenField("spec.username", "a Revocation names either a user or single credentials");
  if (spec.expirationTimestamp)
    yield forbiddenField("spec.expirationTimestamp", "nobody knows when the last of a user's credentials expires");
}

/** Names are compared exactly, so one that is nearly right would revoke nothing. */
function usernameProblem(name: string): string | undefined {
  if (name.length > MAX_USERNAME_LENGTH) return `must have at most ${MAX_USERNAME_LENGTH} characters`;
  if (name.trim() !== name || /\p{Cc}/u.test(name)) return "must have no control character, and no space at its ends";
  if (name === ANONYMOUS) return "anonymous requests have no credential: pass --anonymous-auth=false";
  return holdsJwt(name) ? "must be a user's name, not a token" : undefined;
}
