// The CertificateSigning admission plug-in.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/certificates/signing.
import { equivalent } from "../../base/json.ts";
import type { AdmissionPlugin } from "../plugin.ts";
import { requireSignerPermission, validateCsrRequests } from "../shared/certificates.ts";

/** A write that changes the status needs `sign` on the signer. */
export function certificateSigning(): AdmissionPlugin {
  return validateCsrRequests("UPDATE", "status", (request) =>
    equivalent(request.object?.status, request.oldObject?.status)
      ? undefined
      : requireSignerPermission(request, "sign"),
  );
}
