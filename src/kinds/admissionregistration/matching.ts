// Defaults and validation of the rules and selectors of webhooks, policies and policy bindings.

import { type Causes, duplicate, invalidValue, required } from "../../model/causes.ts";
import { pathSegment } from "../../model/names.ts";
import { labelSelectorCauses } from "../../model/selector-causes.ts";
import type { AdmissionRule, MatchResources, MatchSelectors } from "../../model/types/admission.ts";
import { nameCause } from "../../registry/metadata.ts";
import { choiceCauses } from "../checks.ts";
import { type Defaults, EMPTY } from "../defaults.ts";

export const FAILURE_POLICIES = ["Fail", "Ignore"];
const MATCH_POLICIES = ["Equivalent", "Exact"];
const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
const SCOPES = ["*", "Cluster", "Namespaced"];

/** For a field whose empty text is a mistake to be refused, and not a wish for the default. */
export function ifAbsent(field: string, value: string): Defaults {
  return { [field]: (holder) => holder[field] ?? value };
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

export function* matchResourcesCauses(match: MatchResources, field: string): Causes {
  yield* matchSelectorCauses(match, field);
  yield* rulesCauses(match.resourceRules, `${field}.resourceRules`);
  yield* rulesCauses(match.excludeResourceRules, `${field}.excludeResourceRules`);
}

export function* matchSelectorCauses(match: MatchSelectors, field: string): Causes {
  yield* choiceCauses(`${field}.matchPolicy`, match.matchPolicy, MATCH_POLICIES);
  yield* labelSelectorCauses(match.namespaceSelector ?? {}, `${field}.namespaceSelector`);
  yield* labelSelectorCauses(match.objectSelector ?? {}, `${field}.objectSelector`);
}

export function* rulesCauses(rules: readonly AdmissionRule[] | undefined, field: string): Causes {
  for (const [i, rule] of (rules ?? []).entries()) yield* ruleCauses(rule, `${field}[${i}]`);
}

function* ruleCauses(rule: AdmissionRule, field: string): Causes {
  const { operations = [], apiGroups = [], apiVersions = [], resources = [], resourceNames = [] } = rule;
  yield* resourceNameCauses(resourceNames, `${field}.resourceNames`);
  yield* listCauses(operations, `${field}.operations`);
  for (const [i, each] of operations.entries()) yield* choiceCauses(`${field}.operations[${i}]`, each, OPERATIONS);
  yield* listCauses(apiGroups, `${field}.apiGroups`);
  yield* listCauses(apiVersions, `${field}.apiVersions`);
  for (const [i, version] of apiVersions.entries()) if (!version) yield required(`${field}.apiVersions[${i}]`);
  yield* resourcesCauses(resources, `${field}.resources`);
  yield* choiceCauses(`${field}.scope`, rule.scope, SCOPES);
}

function* listCauses(entries: readonly string[], field: string, everything = "*"): Causes {
  if (entries.length === 0) yield required(field);
  if (entries.length > 1 && entries.includes(everything))
    yield invalidValue(field, entries, `'${everything}' must be the only entry`);
}

/** As upstream, this refuses only some of the overlaps, and which depends on the order. */
function* resourcesCauses(resources: readonly string[], field: string): Causes {
  const earlier = new Set<string>();
  for (const [i, entry] of resources.entries()) {
    if (!entry) yield required(`${field}[${i}]`);
    const slash = entry.indexOf("/");
    for (const wider of slash < 0 ? [] : [`${entry.slice(0, slash)}/*`, `*${entry.slice(slash)}`])
      if (earlier.has(wider)) yield invalidValue(`${field}[${i}]`, entry, `'${wider}' already includes it`);
    earlier.add(entry);
  }
  yield* listCauses(resources, field, "*/*");
  if (earlier.has("*") && resources.findLast((entry) => entry && !entry.includes("/")) !== "*")
    yield invalidValue(field, resources, "only subresources can be listed together with '*'");
}

function* resourceNameCauses(names: readonly string[], field: string): Causes {
  const seen = new Set<string>();
  for (const [i, name] of names.entries()) {
    yield* nameCause(`${field}[${i}]`, name, pathSegment);
    if (seen.has(name)) yield duplicate(`${field}[${i}]`, name);
    seen.add(name);
  }
}
