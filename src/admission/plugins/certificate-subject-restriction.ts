// The CertificateSubjectRestriction admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction.

import { CLIENT_SIGNER } from "../../model/types/certificates.ts";
import { MASTERS } from "../../model/users.ts";
import { type AdmissionPlugin, newForbidden } from "../plugin.ts";
import { parseCsr, validateCsrRequests } from "../shared/certificates.ts";

/** No authorizer can limit system:masters, so nobody may ask for a client certificate in that group. */
export function certificateSubjectRestriction(): AdmissionPlugin {
  return validateCsrRequests("CREATE", "", (request) => {
    if (request.object?.spec?.signerName === CLIENT_SIGNER && parseCsr(request).organizations.includes(MASTERS))
      throw newForbidden(request, `the signer ${CLIENT_SIGNER} may not be asked for the group ${MASTERS}`);
  });
}
