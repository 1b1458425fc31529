// ValidatingAdmissionPolicies and their bindings.
// Upstream: k8s.io/api/admissionregistration/v1.
import type { KubeObject, ResourceId } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";
import { ADMISSION_GROUP, type MatchCondition, type MatchResources } from "./admission.ts";

export const ADMISSION_POLICIES: ResourceId<Policy> = `validatingadmissionpolicies.${ADMISSION_GROUP}`;
export const ADMISSION_POLICY_BINDINGS: ResourceId<PolicyBinding> = `validatingadmissionpolicybindings.${ADMISSION_GROUP}`;

/** The reasons that a validation can give, each with the code of its refusal. */
export const REFUSAL_CODES: ReadonlyMap<string, number> = new Map([
  ["Forbidden", 403],
  ["Invalid", 422],
  ["RequestEntityTooLarge", 413],
]);

export interface ParamKind {
  apiVersion?: string;
  kind?: string;
}

export interface Validation {
  expression: string;
  message?: string;
  messageExpression?: string;
  reason?: string;
}

export interface PolicySpec {
  paramKind?: ParamKind;
  matchConstraints?: MatchResources;
  matchConditions?: MatchCondition[];
  variables?: { name: string; expression: string }[];
  validations?: Validation[];
  auditAnnotations?: { key: string; valueExpression: string }[];
  failurePolicy?: string;
}

export interface Policy extends KubeObject {
  spec: PolicySpec;
}

export interface ParamRef {
  name?: string;
  namespace?: string;
  selector?: LabelSelector;
  parameterNotFoundAction?: string;
}

interface PolicyBindingSpec {
  policyName?: string;
  paramRef?: ParamRef;
  matchResources?: MatchResources;
  validationActions?: string[];
}

export interface PolicyBinding extends KubeObject {
  spec: PolicyBindingSpec;
}

export function ignoresErrors({ spec }: Policy): boolean {
  return spec.failurePolicy === "Ignore";
}
