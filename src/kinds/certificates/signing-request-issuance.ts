// Ties a signing request to the moment and the credential with which it was made. Its certificate inherits that, so
// one that is approved, signed or fetched after a Revocation is still older than it.
import type { RevokedUsers } from "../../authn/revocation-users.ts";
import { own } from "../../base/json.ts";
import { forbidden } from "../../model/status.ts";
import { SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { isConditionTrue } from "../../model/types/core.ts";
import { formatIssuance, type Issuance, parseIssuance } from "../../pki/issuance.ts";
import { parseSigningRequest } from "../../pki/signing-request.ts";
import type { StrategyContext } from "../../registry/strategy.ts";
import { issuanceForRequest } from "../requester.ts";

const ANNOTATION = "kubevouch.io/issuance";
export const REVOKED_REQUEST = "the request is older than a Revocation of its subject or its requester";

export function issuanceOfRequest({ metadata }: SigningRequest): Issuance {
  const { after, obtainedBy, bootstrapToken } = parseIssuance(own(metadata.annotations, ANNOTATION)) ?? {};
  return { after, obtainedBy, bootstrapToken };
}

/** The name that the certificate would have, or "" if the request cannot be read. */
export function subjectOfRequest({ spec }: SigningRequest): string {
  try {
    return parseSigningRequest(spec?.request).commonName;
  } catch {
    return "";
  }
}

export function isRequestRevoked(request: SigningRequest, revoked: RevokedUsers): boolean {
  if (revoked.isEmpty) return false;
  const issuance = issuanceOfRequest(request);
  return revoked.ends(request.spec?.username ?? "", issuance) || revoked.ends(subjectOfRequest(request), issuance);
}

/** Nothing of the annotation comes from a client. */
export function setIssuance(
  object: SigningRequest,
  old: SigningRequest | undefined,
  ctx: StrategyContext,
  revoked: RevokedUsers,
): void {
  const text = old ? own(old.metadata.annotations, ANNOTATION) : formatIssuance(newIssuance(object, ctx, revoked));
  if (text !== undefined) object.metadata.annotations = { ...object.metadata.annotations, [ANNOTATION]: text };
  else delete object.metadata.annotations?.[ANNOTATION];
}

function newIssuance(request: SigningRequest, ctx: StrategyContext, revoked: RevokedUsers): Issuance {
  const subject = revoked.isEmpty ? "" : subjectOfRequest(request);
  const bootstrapToken = ctx.caller.credential?.issuance?.bootstrapToken;
  if (bootstrapToken && revoked.barsBootstrapToken(subject, bootstrapToken))
    throw forbidden(
      SIGNING_REQUESTS,
      request.metadata.name ?? "",
      `${JSON.stringify(subject)} was revoked after this bootstrap token was made: join it with a new token`,
    );
  return { ...issuanceForRequest(revoked, ctx, [subject, ctx.caller.user.username]), bootstrapToken };
}

/** An external signer's certificate says nothing of its request, so it must not get as far as the object. */
export function refuseIfRevoked(object: SigningRequest, old: SigningRequest, revoked: RevokedUsers): void {
  const isApproved = ({ status }: SigningRequest): boolean => isConditionTrue(status?.conditions, "Approved");
  const advances = (isApproved(object) && !isApproved(old)) || (object.status?.certificate && !old.status?.certificate);
  if (advances && isRequestRevoked(old, revoked))
    throw forbidden(SIGNING_REQUESTS, old.metadata.name ?? "", REVOKED_REQUEST);
}
