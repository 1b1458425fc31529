// Turns requests into RBAC rules that allow those and no others, and merges such rules.

import { breakDownRule, uncoveredRules } from "../../authz/rbac/coverage.ts";
import { append } from "../../base/collections.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { dnsLabel } from "../../model/names.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";

/** A rule, and where it holds. The namespace "" is the whole cluster. A star in the rule is a wildcard. */
export interface ScopedRule {
  readonly namespace: string;
  readonly rule: PolicyRule;
}

const WRITTEN_ORDER = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"] as const;
const MERGE_ORDER = ["verbs", "resourceNames", "resources", "apiGroups", "nonResourceURLs"] as const;

/**
 * The rule that allows just this request. The attributes must be as the authorizer saw them: a POST to a collection has
 * no name, whatever its body says. Undefined if only a wildcard could allow it, or if its namespace cannot exist.
 */
export function permissionFor(attributes: Attributes): ScopedRule | undefined {
  if (attributes.verb === "*" || attributes.verb === "") return undefined;
  if (attributes.path === undefined) return resourcePermission(attributes);
  if (attributes.path.endsWith("*")) return undefined;
  return { namespace: "", rule: { nonResourceURLs: [attributes.path], verbs: [attributes.verb] } };
}

function resourcePermission(attributes: ResourceAttributes): ScopedRule | undefined {
  const { verb, group, resource, subresource, name } = attributes;
  if (group === "*" || resource === "*" || resource === "" || resource.includes("/")) return undefined;
  // A request for a Namespace is made inside it. A Role there could not exist before it, and would be deleted with it.
  const isNamespace = group === "" && resource === "namespaces" && name === attributes.namespace;
  const namespace = isNamespace ? "" : attributes.namespace;
  if (namespace !== "" && dnsLabel(namespace)) return undefined;
  const rule = {
    apiGroups: [group],
    resources: [subresource ? `${resource}/${subresource}` : resource],
    verbs: [verb],
  };
  return { namespace, rule: name ? { ...rule, resourceNames: [name] } : rule };
}

/** The same grants in few rules, in an order that does not depend on the input's. The cluster's come first. */
export function mergePermissions(permissions: Iterable<ScopedRule>): ScopedRule[] {
  const byNamespace = new Map<string, PolicyRule[]>();
  for (const { namespace, rule } of withoutCovered(permissions)) append(byNamespace, namespace, rule);
  const joined = [...byNamespace].flatMap(([namespace, rules]) =>
    MERGE_ORDER.reduce(joinRulesAlong, rules).map((rule) => ({ namespace, rule: inWrittenOrder(rule) })),
  );
  return sortedBy(joined, keyOf);
}

/** Splits the rules into single permissions, and drops each that another one covers. */
function withoutCovered(permissions: Iterable<ScopedRule>): ScopedRule[] {
  const all = [...permissions].flatMap(({ namespace, rule }) =>
    Array.from(breakDownRule(rule), (piece) => ({ namespace: piece.nonResourceURLs ? "" : namespace, rule: piece })),
  );
  const kept = new Map(sortedBy(all, keyOf).map((piece) => [keyOf(piece), piece]));
  const wildcards = [...kept].filter(([key]) => key.includes("*"));
  for (const [key, { namespace, rule }] of kept) {
    const wider = [...new Set([namespace, ""])]
      .flatMap((scope) =>
        [rule, { ...rule, resourceNames: undefined }].map((each) => ({ namespace: scope, rule: each })),
      )
      .map(keyOf)
      .concat(wildcards.filter(([, other]) => [namespace, ""].includes(other.namespace)).map(([other]) => other))
      .flatMap((other) => (other === key ? [] : (kept.get(other)?.rule ?? [])));
    if (wider.length > 0 && [...uncoveredRules(wider, [rule])].length === 0) kept.delete(key);
  }
  return [...kept.values()];
}

function inWrittenOrder(rule: PolicyRule): PolicyRule {
  return Object.fromEntries(WRITTEN_ORDER.flatMap((list) => (rule[list] ? [[list, rule[list].toSorted()]] : [])));
}

function keyOf({ namespace, rule }: ScopedRule): string {
  const { nonResourceURLs, apiGroups, resources, resourceNames, verbs } = rule;
  return `${namespace} ${JSON.stringify([apiGroups, resources, resourceNames ?? 0, nonResourceURLs, verbs])}`;
}

function sortedBy<T>(items: readonly T[], key: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, text: key(item) }))
    .sort((a, b) => (a.text < b.text ? -1 : Number(a.text > b.text)))
    .map(({ item }) => item);
}

const LISTS = ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"] as const;

/**
 * Joins rules that differ only in this list, which allows nothing new. A rule without the list is never joined to one
 * that has it.
 */
export function joinRulesAlong(rules: readonly PolicyRule[], list: keyof PolicyRule): PolicyRule[] {
  const alike = new Map<string, { rule: PolicyRule; words: Set<string> }>();
  for (const rule of rules) {
    const key = JSON.stringify(LISTS.map((each) => (each === list ? !rule[each]?.length : rule[each]?.toSorted())));
    const entry = alike.get(key) ?? { rule, words: new Set() };
    for (const word of rule[list] ?? []) entry.words.add(word);
    alike.set(key, entry);
  }
  return Array.from(alike.values(), ({ rule, words }) => (words.size > 0 ? { ...rule, [list]: [...words] } : rule));
}
