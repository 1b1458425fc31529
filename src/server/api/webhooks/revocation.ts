import type { RevocationIndex } from "../../../authn/revocation-index.ts";
import type { JsonObject } from "../../../base/json.ts";
import { isJsonObject, own } from "../../../base/json.ts";
import { badRequest } from "../../../model/status.ts";
import { REVOKED } from "../../../model/types/kubevouch.ts";
import { CREDENTIAL_ID } from "../../../model/users.ts";
import type { PostHandler } from "../paths.ts";
import { reviewWebhook } from "./review.ts";

/** Denies a revoked credential id, and has no opinion on anything else. It never allows. */
export function revocationWebhook(revocations: RevocationIndex): PostHandler {
  return reviewWebhook("authorization.k8s.io", "SubjectAccessReview", (spec) =>
    idsIn(spec).some((id) => revocations.has(id))
      ? { allowed: false, denied: true, reason: REVOKED }
      : { allowed: false },
  );
}

/** Ids that cannot be read are an error, since no opinion would let the next authorizer allow the request. */
function idsIn(spec: JsonObject): string[] {
  const extra = spec.extra ?? {};
  const ids = isJsonObject(extra) && (own(extra, CREDENTIAL_ID) ?? []);
  if (Array.isArray(ids) && ids.every((id) => typeof id === "string")) return ids;
  throw badRequest("spec.extra must be a map of lists of strings");
}
