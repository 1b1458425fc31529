// Defaults and validation of the rules, selectors and match conditions of webhooks, policies and policy bindings.
// Upstream: k8s.io/kubernetes/pkg/apis/admissionregistration/validation.
import type { VariableTypes } from "../../admission/shared/cel-variables.ts";
import { type Causes, duplicate, invalidValue, required } from "../../model/causes.ts";
import { pathSegment, qualifiedName } from "../../model/names.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import type { StatusCause } from "../../model/status.ts";
import type { AdmissionRule, MatchCondition, MatchResources, MatchSelectors } from "../../model/types/admission.ts";
import { nameCause } from "../../registry/metadata.ts";
import { validateEnum, validateUniqueName } from "../checks.ts";
import { type Defaults, EMPTY } from "../defaults.ts";

export const FAILURE_POLICIES = ["Fail", "Ignore"];
const MATCH_POLICIES = ["Equivalent", "Exact"];
const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
const SCOPES = ["*", "Cluster", "Namespaced"];

/** Defaults a field only if it is absent. An empty string is left for validation to refuse. */
export function ifAbsent(field: string, value: string): Defaults {
  return { [field]: (parent) => parent[field] ?? value };
}

export const RULE_DEFAULTS: Defaults = ifAbsent("scope", "*");
export const SELECTOR_DEFAULTS: Defaults = {
  ...ifAbsent("matchPolicy", "Equivalent"),
  namespaceSelector: EMPTY,
  objectSelector: EMPTY,
};
export const MATCH_RESOURCES_DEFAULTS: Defaults = {
  ...SELECTOR_DEFAULTS,
  resourceRules: RULE_DEFAULTS,
  excludeResourceRules: RULE_DEFAULTS,
};

export function* validateMatchResources(match: MatchResources, field: string): Causes {
  yield* validateMatchSelectors(match, field);
  yield* validateRules(match.resourceRules, `${field}.resourceRules`);
  yield* validateRules(match.excludeResourceRules, `${field}.excludeResourceRules`);
}

export function* validateMatchSelectors(match: MatchSelectors, field: string): Causes {
  yield* validateEnum(`${field}.matchPolicy`, match.matchPolicy, MATCH_POLICIES);
  yield* validateLabelSelector(match.namespaceSelector ?? {}, `${field}.namespaceSelector`);
  yield* validateLabelSelector(match.objectSelector ?? {}, `${field}.objectSelector`);
}

export function* validateRules(rules: readonly AdmissionRule[] | undefined, field: string): Causes {
  for (const [i, rule] of (rules ?? []).entries()) yield* validateRule(rule, `${field}[${i}]`);
}

function* validateRule(rule: AdmissionRule, field: string): Causes {
  const { operations = [], apiGroups = [], apiVersions = [], resources = [], resourceNames = [] } = rule;
  yield* validateResourceNames(resourceNames, `${field}.resourceNames`);
  yield* validateWildcardList(operations, `${field}.operations`);
  for (const [i, each] of operations.entries()) yield* validateEnum(`${field}.operations[${i}]`, each, OPERATIONS);
  yield* validateWildcardList(apiGroups, `${field}.apiGroups`);
  yield* validateWildcardList(apiVersions, `${field}.apiVersions`);
  for (const [i, version] of apiVersions.entries()) if (!version) yield required(`${field}.apiVersions[${i}]`);
  yield* validateResources(resources, `${field}.resources`);
  yield* validateEnum(`${field}.scope`, rule.scope, SCOPES);
}

function* validateWildcardList(entries: readonly string[], field: string, wildcard = "*"): Causes {
  if (entries.length === 0) yield required(field);
  if (entries.length > 1 && entries.includes(wildcard))
    yield invalidValue(field, entries, `'${wildcard}' must be the only entry`);
}

/** As upstream, this refuses only some of the overlaps, and which depends on the order. */
function* validateResources(resources: readonly string[], field: string): Causes {
  const earlier = new Set<string>();
  for (const [i, entry] of resources.entries()) {
    if (!entry) yield required(`${field}[${i}]`);
    const slash = entry.indexOf("/");
    for (const wider of slash < 0 ? [] : [`${entry.slice(0, slash)}/*`, `*${entry.slice(slash)}`])
      if (earlier.has(wider)) yield invalidValue(`${field}[${i}]`, entry, `'${wider}' already includes it`);
    earlier.add(entry);
  }
  yield* validateWildcardList(resources, field, "*/*");
  if (earlier.has("*") && resources.findLast((entry) => entry && !entry.includes("/")) !== "*")
    yield invalidValue(field, resources, "only subresources can be listed together with '*'");
}

function* validateResourceNames(names: readonly string[], field: string): Causes {
  const seen = new Set<string>();
  for (const [i, name] of names.entries()) {
    yield* nameCause(`${field}[${i}]`, name, pathSegment);
    if (seen.has(name)) yield duplicate(`${field}[${i}]`, name);
    seen.add(name);
  }
}

const MAX_MATCH_CONDITIONS = 64;

/** Validates a webhook's match conditions, or a policy's if `variables` is given. CEL is loaded only if there are any. */
export async function validateMatchConditions(
  conditions: readonly MatchCondition[] | undefined,
  field: string,
  variables?: VariableTypes,
): Promise<StatusCause[]> {
  if (!conditions?.length) return [];
  const { conditionProblem } = await import("../../admission/shared/match-conditions.ts");
  return validateConditionList(conditions, field, (condition) => conditionProblem(condition, variables));
}

/** Without `findProblem`, the expressions are not compiled. */
export function validateConditionList(
  conditions: readonly MatchCondition[],
  field: string,
  findProblem?: (condition: MatchCondition) => string | undefined,
): StatusCause[] {
  if (conditions.length > MAX_MATCH_CONDITIONS)
    return [
      { reason: "FieldValueTooMany", field, message: `Too many: the limit is ${MAX_MATCH_CONDITIONS} conditions` },
    ];
  const validateExpression = (condition: MatchCondition, at: string): StatusCause[] => {
    if (!condition.expression.trim()) return [required(at)];
    const problem = findProblem?.(condition);
    return problem ? [invalidValue(at, condition.expression, problem)] : [];
  };
  const names = new Set<string>();
  return conditions.flatMap((condition, i) => [
    ...validateExpression(condition, `${field}[${i}].expression`),
    ...validateUniqueName(`${field}[${i}].name`, condition.name, names, qualifiedName),
  ]);
}
