// Groups under k8s.io and kubernetes.io belong to the Kubernetes project, so their definitions must say who approved them.

import { own } from "../base/json.ts";
import { type Causes, invalidValue, required } from "../model/causes.ts";
import type { Condition } from "../model/types/core.ts";
import { APPROVAL_ANNOTATION, type CustomResourceDefinition } from "../model/types/crd.ts";

type Approval = "ApprovedAnnotation" | "UnapprovedAnnotation" | "MissingAnnotation" | "InvalidAnnotation";

const ADVICE = 'must be the URL of the approval, or a reason that starts with "unapproved"';

function approvalOf({ metadata, spec }: CustomResourceDefinition): Approval | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const text = own(metadata.annotations, APPROVAL_ANNOTATION);
  if (!text) return "MissingAnnotation";
  if (text.startsWith("unapproved")) return "UnapprovedAnnotation";
  return /^[a-z][-+.a-z0-9]*:\/\/[^/\s]/i.test(text) ? "ApprovedAnnotation" : "InvalidAnnotation";
}

export function* approvalCauses(definition: CustomResourceDefinition): Causes {
  const field = `metadata.annotations[${APPROVAL_ANNOTATION}]`;
  const approval = approvalOf(definition);
  if (approval === "MissingAnnotation") yield required(field, `in a group of Kubernetes, this ${ADVICE}`);
  if (approval === "InvalidAnnotation") yield invalidValue(field, undefined, ADVICE);
}

export function approvalCondition(definition: CustomResourceDefinition): Condition | undefined {
  const reason = approvalOf(definition);
  const approved = reason === "ApprovedAnnotation";
  const message = `${approved ? "approved" : "not approved"}, according to the annotation ${APPROVAL_ANNOTATION}`;
  return (
    reason && { type: "KubernetesAPIApprovalPolicyConformant", status: approved ? "True" : "False", reason, message }
  );
}
