// Deletes CertificateSigningRequests that are issued, denied, failed or pending for too long.
// Upstream: k8s.io/kubernetes/pkg/controller/certificates/cleaner.
import { X509Certificate } from "node:crypto";
import { DAY, HOUR } from "../../base/clock.ts";
import { SIGNING_REQUESTS, type SigningRequest } from "../../model/types/certificates.ts";
import { validityOf } from "../../pki/certificate.ts";
import { pemBlocksOfField } from "../../pki/pem.ts";
import type { ControllerContext } from "../controllers.ts";
import { deleteWhenDue } from "../queue/delete-when-due.ts";

export function csrCleaner(context: ControllerContext): void {
  deleteWhenDue(context, SIGNING_REQUESTS, "", (request) =>
    Math.min(...computeDeadlines(request).filter(Number.isFinite)),
  );
}

function computeDeadlines({ metadata, status }: SigningRequest): number[] {
  const conditions = status?.conditions ?? [];
  if (conditions.length === 0) return [Date.parse(metadata.creationTimestamp ?? "") + DAY];
  const [issued] = pemBlocksOfField(status?.certificate);
  return conditions.flatMap(({ type, lastUpdateTime }) => {
    const anHourLater = Date.parse(lastUpdateTime ?? "") + HOUR;
    if (type === "Denied" || type === "Failed") return [anHourLater];
    return type === "Approved" && issued ? [anHourLater, validityOf(new X509Certificate(issued.text)).notAfter] : [];
  });
}
