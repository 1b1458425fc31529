// The CertificateApproval admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/certificates/approval.
import type { AdmissionPlugin } from "../plugin.ts";
import { requireSignerPermission, validateCsrRequests } from "../shared/certificates.ts";

/** Every write to `/approval`, a denial too, needs `approve` on the signer. */
export function certificateApproval(): AdmissionPlugin {
  return validateCsrRequests("UPDATE", "approval", (request) => requireSignerPermission(request, "approve"));
}
