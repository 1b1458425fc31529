// What the plug-ins that check CertificateSigningRequests (CSRs) share.
// Upstream: k8s.io/kubernetes/pkg/certauthorization.

import type { Awaitable } from "../../base/async.ts";
import { messageOf } from "../../base/usage-error.ts";
import { resourceAttributesFor } from "../../model/attributes.ts";
import { CERTIFICATES_GROUP, SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { type CertificateRequest, parseSigningRequest } from "../../pki/signing-request.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden } from "../plugin.ts";

type CsrRequest = AdmissionRequest<SigningRequest>;

/** Parses the CSR's `spec.request`, and denies the request if it is malformed. */
export function parseCsr(request: AdmissionRequest): CertificateRequest {
  try {
    return parseSigningRequest((request as CsrRequest).object?.spec?.request);
  } catch (thrown) {
    throw newForbidden(request, `spec.request cannot be read: ${messageOf(thrown)}`);
  }
}

/** Builds a validating plug-in that runs `check` for one operation on CSRs or on one of their subresources. */
export function validateCsrRequests(
  operation: CsrRequest["operation"],
  subresource: string,
  check: (request: CsrRequest) => Awaitable<void>,
): AdmissionPlugin {
  return {
    validate(request: AdmissionRequest): Awaitable<void> {
      if (
        request.resource === SIGNING_REQUESTS &&
        request.operation === operation &&
        request.subresource === subresource
      )
        return check(request as CsrRequest);
    },
  };
}

/** Denies a user who lacks `verb` on the signer. That is the stored signer, never one that the body names. */
export async function requireSignerPermission(request: CsrRequest, verb: string): Promise<void> {
  const signer = request.oldObject?.spec?.signerName ?? "";
  for (const name of [signer, `${signer.split("/", 1)[0]}/*`]) {
    if (await request.may(resourceAttributesFor(verb, "signers", { group: CERTIFICATES_GROUP, version: "*", name })))
      return;
  }
  const needed = `the verb "${verb}" on signers.${CERTIFICATES_GROUP} for the name ${JSON.stringify(signer)}`;
  throw newForbidden(request, `user ${JSON.stringify(request.user.username)} lacks ${needed}`);
}
