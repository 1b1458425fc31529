// Whether some rules grant all that others do. A star in a wanted rule is an ordinary word, so only a star covers it.
// Upstream: k8s.io/component-helpers/auth/rbac/validation/policy_comparator.go.
import { type Attributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { ruleAllows } from "./rule-matching.ts";

const COST_PER_ATOMIC_RULE = 200;

/** The atomic rules of `wanted` that no rule of `held` covers. */
export function* uncoveredRules(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): Iterable<PolicyRule> {
  // A rule for the name "" matches a request without a name, and still grants less than a rule without names.
  const heldForAnyName = held.filter((rule) => !rule.resourceNames?.length);
  for (const rule of withoutIdenticalRules(held, wanted)) {
    for (const atomicRule of breakDownRule(rule)) {
      const attributes = buildAttributes(atomicRule);
      if (!(atomicRule.resourceNames ? held : heldForAnyName).some((each) => ruleAllows(each, attributes)))
        yield atomicRule;
    }
  }
}

/** A rough upper bound on the strings that `uncovered` compares. */
export function coverageCost(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): number {
  const words = held.reduce(
    (sum, rule) => sum + Object.values(rule).reduce((each, list) => each + (list?.length ?? 0), 0),
    0,
  );
  return countAtomicRules(withoutIdenticalRules(held, wanted)) * (words + COST_PER_ATOMIC_RULE);
}

/** A rule that is held verbatim need not be broken down, so binding a large role that one holds stays cheap. */
function withoutIdenticalRules(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): PolicyRule[] {
  const written = new Set(held.map((rule) => JSON.stringify(rule)));
  return wanted.filter((rule) => !written.has(JSON.stringify(rule)));
}

export function countAtomicRules(rules: readonly PolicyRule[]): number {
  return rules.reduce((sum, { verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }) => {
    const targets = apiGroups.length * resources.length * (resourceNames?.length || 1) + nonResourceURLs.length;
    return sum + (verbs?.length ?? 0) * targets;
  }, 0);
}

/** Breaks a rule into atomic rules: one verb, and one URL or one group, resource and at most one name. */
export function* breakDownRule({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: PolicyRule): Iterable<PolicyRule> {
  if (!verbs?.length) return;
  for (const group of apiGroups) {
    for (const resource of resources) {
      for (const verb of verbs) {
        const atomicRule = { verbs: [verb], apiGroups: [group], resources: [resource] };
        if (!resourceNames?.length) yield atomicRule;
        for (const name of resourceNames ?? []) yield { ...atomicRule, resourceNames: [name] };
      }
    }
  }
  for (const url of nonResourceURLs) for (const verb of verbs) yield { verbs: [verb], nonResourceURLs: [url] };
}

export function buildAttributes({
  verbs,
  apiGroups,
  resources,
  resourceNames,
  nonResourceURLs,
}: PolicyRule): Attributes {
  const [verb = "", path, target = ""] = [verbs?.[0], nonResourceURLs?.[0], resources?.[0]];
  if (path !== undefined) return { verb, path };
  const [, resource = target, subresource = ""] = /^([^/]*)\/(.+)$/s.exec(target) ?? [];
  return resourceAttributesFor(verb, resource, {
    group: apiGroups?.[0] ?? "",
    subresource,
    name: resourceNames?.[0] ?? "",
  });
}

/** An atomic rule in words, such as `get deployments.apps/scale named "web"`. */
export function formatAtomicRule(atomicRule: PolicyRule): string {
  const attributes = buildAttributes(atomicRule);
  if (attributes.path !== undefined) return `${attributes.verb} ${attributes.path}`;
  const { verb, group, resource, subresource, name } = attributes;
  const target = `${resource}${group && `.${group}`}${subresource && `/${subresource}`}`;
  return `${verb} ${target}${atomicRule.resourceNames ? ` named ${JSON.stringify(name)}` : ""}`;
}
