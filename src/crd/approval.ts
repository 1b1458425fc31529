// Checks the `api-approved.kubernetes.io` annotation, which a CRD in a group under k8s.io or kubernetes.io must have.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/apiapproval.

import { own } from "../base/json.ts";
import { type Causes, invalidValue, required } from "../model/causes.ts";
import type { Condition } from "../model/types/core.ts";
import { APPROVAL_ANNOTATION, type CustomResourceDefinition } from "../model/types/crd.ts";

type ApprovalState = "ApprovedAnnotation" | "UnapprovedAnnotation" | "MissingAnnotation" | "InvalidAnnotation";

const ADVICE = 'must be the URL of the approval, or a reason that starts with "unapproved"';

function readApprovalState({ metadata, spec }: CustomResourceDefinition): ApprovalState | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const text = own(metadata.annotations, APPROVAL_ANNOTATION);
  if (!text) return "MissingAnnotation";
  if (text.startsWith("unapproved")) return "UnapprovedAnnotation";
  return /^[a-z][-+.a-z0-9]*:\/\/[^/\s]/i.test(text) ? "ApprovedAnnotation" : "InvalidAnnotation";
}

export function* validateApproval(crd: CustomResourceDefinition): Causes {
  const field = `metadata.annotations[${APPROVAL_ANNOTATION}]`;
  const approval = readApprovalState(crd);
  if (approval === "MissingAnnotation") yield required(field, `in a group of Kubernetes, this ${ADVICE}`);
  if (approval === "InvalidAnnotation") yield invalidValue(field, undefined, ADVICE);
}

export function approvalCondition(crd: CustomResourceDefinition): Condition | undefined {
  const reason = readApprovalState(crd);
  const approved = reason === "ApprovedAnnotation";
  const message = `${approved ? "approved" : "not approved"}, according to the annotation ${APPROVAL_ANNOTATION}`;
  return (
    reason && { type: "KubernetesAPIApprovalPolicyConformant", status: approved ? "True" : "False", reason, message }
  );
}
