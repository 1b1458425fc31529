// The strategy of ValidatingAdmissionPolicies.
// Upstream: k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy.
import { equalJson } from "../../base/json.ts";
import { kindName } from "../../crd/schema/embedded.ts";
import { type Causes, duplicate, invalidValue, required, tooLong } from "../../model/causes.ts";
import { dns1035Label, dnsSubdomain, type NameRule, qualifiedName } from "../../model/names.ts";
import { parseApiVersion } from "../../model/objects.ts";
import { type ParamKind, type Policy, type PolicySpec, REFUSAL_CODES } from "../../model/types/admission-policy.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { validateEnum, validateRequiredName } from "../checks.ts";
import { buildDefaulter } from "../defaults.ts";
import {
  FAILURE_POLICIES,
  ifAbsent,
  MATCH_RESOURCES_DEFAULTS,
  validateConditionList,
  validateMatchConditions,
  validateMatchResources,
} from "./matching.ts";
import { authorizeParamKind, type ParamDeps } from "./policy-parameters.ts";

const MAX_AUDIT_ANNOTATIONS = 20;
const MAX_VALUE_EXPRESSION_BYTES = 5 * 1024;
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

const identifier: NameRule = (name) =>
  /^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name) ? undefined : "must be a CEL identifier, and no reserved word";

const apiVersion: NameRule = (text) => {
  if (text.split("/").length > 2) return "must be a version, or a group and a version";
  const { group, version } = parseApiVersion(text);
  return (group ? dnsSubdomain(group) : undefined) ?? dns1035Label(version);
};

export const setPolicyDefaults = buildDefaulter({
  spec: { ...ifAbsent("failurePolicy", "Fail"), matchConstraints: MATCH_RESOURCES_DEFAULTS },
});

export function admissionPolicyStrategy(deps: ParamDeps): Strategy<Policy> {
  return {
    defaults: setPolicyDefaults,
    authorizeWrite: (policy, old, ctx) => authorizeParamKind(deps, policy, old, ctx),
    async validate({ metadata, spec }, old) {
      if (equalJson(spec, old?.spec)) return [];
      const { compilePolicy, conditionVariables } = await import(
        "../../admission/plugins/validating-admission-policy/compilation.ts"
      );
      return [
        ...validateSpec(spec),
        ...validateAuditAnnotations(spec, metadata.name ?? ""),
        ...(await validateMatchConditions(spec.matchConditions, "spec.matchConditions", conditionVariables(spec))),
        ...compilePolicy(spec).problems,
      ];
    },
  };
}

/** All that a server checks, except that the expressions compile. */
export function* validatePolicyWithoutCel({ metadata, spec }: Policy): Causes {
  yield* validateSpec(spec);
  yield* validateAuditAnnotations(spec, metadata.name ?? "");
  yield* validateConditionList(spec.matchConditions ?? [], "spec.matchConditions");
}

function* validateSpec(spec: PolicySpec): Causes {
  const { failurePolicy, paramKind, matchConstraints, variables = [] } = spec;
  yield* validateEnum("spec.failurePolicy", failurePolicy, FAILURE_POLICIES);
  if (paramKind) yield* validateParamKind(paramKind);
  if (!matchConstraints) yield required("spec.matchConstraints");
  else {
    yield* validateMatchResources(matchConstraints, "spec.matchConstraints");
    if (!matchConstraints.resourceRules?.length) yield required("spec.matchConstraints.resourceRules");
  }
  for (const [i, { name }] of variables.entries())
    yield* validateRequiredName(`spec.variables[${i}].name`, name, identifier);
  yield* validateValidations(spec);
}

function* validateParamKind(paramKind: ParamKind): Causes {
  yield* validateRequiredName("spec.paramKind.apiVersion", paramKind.apiVersion, apiVersion);
  yield* validateRequiredName("spec.paramKind.kind", paramKind.kind, kindName);
}

function* validateValidations({ validations = [], auditAnnotations = [] }: PolicySpec): Causes {
  for (const field of validations.length + auditAnnotations.length > 0 ? [] : ["validations", "auditAnnotations"]) {
    yield required(`spec.${field}`, "give at least one validation or audit annotation");
  }
  for (const [i, { message, reason }] of validations.entries()) {
    if (message && (!message.trim() || /[\n\r]/.test(message.trim()))) {
      yield invalidValue(`spec.validations[${i}].message`, message, "must be one line of text");
    }
    yield* validateEnum(`spec.validations[${i}].reason`, reason, [...REFUSAL_CODES.keys()]);
  }
}

function* validateAuditAnnotations({ auditAnnotations = [] }: PolicySpec, policyName: string): Causes {
  if (auditAnnotations.length > MAX_AUDIT_ANNOTATIONS) {
    yield invalidValue("spec.auditAnnotations", undefined, `at most ${MAX_AUDIT_ANNOTATIONS} are allowed`);
  }
  const keys = new Set<string>();
  for (const [i, { key, valueExpression }] of auditAnnotations.entries()) {
    const at = `spec.auditAnnotations[${i}]`;
    yield* nameCause(`${at}.key`, `${policyName}/${key}`, qualifiedName);
    if (keys.has(key)) yield duplicate(`${at}.key`, key);
    keys.add(key);
    if (Buffer.byteLength(valueExpression.trim()) > MAX_VALUE_EXPRESSION_BYTES) {
      yield tooLong(`${at}.valueExpression`, MAX_VALUE_EXPRESSION_BYTES);
    }
  }
}
