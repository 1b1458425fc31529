import { equalJson } from "../../base/json.ts";
import { kindName } from "../../crd/schema/embedded.ts";
import { type Causes, duplicate, invalidValue, required, tooLong } from "../../model/causes.ts";
import { dnsLabelFromLetter, dnsSubdomain, type NameRule, qualifiedName } from "../../model/names.ts";
import { parseApiVersion } from "../../model/objects.ts";
import { type ParamKind, type Policy, type PolicySpec, REFUSAL_CODES } from "../../model/types/admission-policy.ts";
import { nameCause } from "../../registry/metadata.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { choiceCauses, requiredName } from "../checks.ts";
import { filler } from "../defaults.ts";
import { conditionCauses } from "./match-conditions.ts";
import { FAILURE_POLICIES, ifAbsent, MATCH_RESOURCES_DEFAULTS, matchResourcesCauses } from "./matching.ts";
import { guardParamKind, type ParameterSources } from "./policy-parameters.ts";

const MOST_ANNOTATIONS = 20;
const LONGEST_VALUE_EXPRESSION = 5 * 1024;
const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

const identifier: NameRule = (name) =>
  /^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name) ? undefined : "must be a CEL identifier, and no reserved word";

const apiVersion: NameRule = (text) => {
  if (text.split("/").length > 2) return "must be a version, or a group and a version";
  const { group, version } = parseApiVersion(text);
  return (group ? dnsSubdomain(group) : undefined) ?? dnsLabelFromLetter(version);
};

export function policyStrategy(sources: ParameterSources): Strategy<Policy> {
  return {
    defaults: filler({ spec: { ...ifAbsent("failurePolicy", "Fail"), matchConstraints: MATCH_RESOURCES_DEFAULTS } }),
    authorizeWrite: (policy, old, call) => guardParamKind(sources, policy, old, call),
    async validate({ metadata, spec }, old) {
      if (equalJson(spec, old?.spec)) return [];
      const { compilePolicy, conditionVariables } = await import("../../admission/policies/compilation.ts");
      return [
        ...specCauses(spec),
        ...annotationCauses(spec, metadata.name ?? ""),
        ...(await conditionCauses(spec.matchConditions, "spec.matchConditions", conditionVariables(spec))),
        ...compilePolicy(spec).problems,
      ];
    },
  };
}

function* specCauses(spec: PolicySpec): Causes {
  const { failurePolicy, paramKind, matchConstraints, variables = [] } = spec;
  yield* choiceCauses("spec.failurePolicy", failurePolicy, FAILURE_POLICIES);
  if (paramKind) yield* paramKindCauses(paramKind);
  if (!matchConstraints) yield required("spec.matchConstraints");
  else {
    yield* matchResourcesCauses(matchConstraints, "spec.matchConstraints");
    if (!matchConstraints.resourceRules?.length) yield required("spec.matchConstraints.resourceRules");
  }
  for (const [i, { name }] of variables.entries()) yield* requiredName(`spec.variables[${i}].name`, name, identifier);
  yield* validationCauses(spec);
}

function* paramKindCauses(paramKind: ParamKind): Causes {
  yield* requiredName("spec.paramKind.apiVersion", paramKind.apiVersion, apiVersion);
  yield* requiredName("spec.paramKind.kind", paramKind.kind, kindName);
}

function* validationCauses({ validations = [], auditAnnotations = [] }: PolicySpec): Causes {
  for (const field of validations.length + auditAnnotations.length > 0 ? [] : ["validations", "auditAnnotations"]) {
    yield required(`spec.${field}`, "give at least one validation or audit annotation");
  }
  for (const [i, { message, reason }] of validations.entries()) {
    if (message && (!message.trim() || /[\n\r]/.test(message.trim()))) {
      yield invalidValue(`spec.validations[${i}].message`, message, "must be one line of text");
    }
    yield* choiceCauses(`spec.validations[${i}].reason`, reason, [...REFUSAL_CODES.keys()]);
  }
}

function* annotationCauses({ auditAnnotations = [] }: PolicySpec, policyName: string): Causes {
  if (auditAnnotations.length > MOST_ANNOTATIONS) {
    yield invalidValue("spec.auditAnnotations", undefined, `at most ${MOST_ANNOTATIONS} are allowed`);
  }
  const keys = new Set<string>();
  for (const [i, { key, valueExpression }] of auditAnnotations.entries()) {
    const at = `spec.auditAnnotations[${i}]`;
    yield* nameCause(`${at}.key`, `${policyName}/${key}`, qualifiedName);
    if (keys.has(key)) yield duplicate(`${at}.key`, key);
    keys.add(key);
    if (Buffer.byteLength(valueExpression.trim()) > LONGEST_VALUE_EXPRESSION) {
      yield tooLong(`${at}.valueExpression`, LONGEST_VALUE_EXPRESSION);
    }
  }
}
