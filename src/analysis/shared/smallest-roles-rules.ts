// From requests to rules that allow those and no others.

import { piecesOf, uncovered } from "../../authz/rbac/coverage.ts";
import { append } from "../../base/collections.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { dnsLabel } from "../../model/names.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { joinedAlong } from "./rule-joining.ts";

/** A rule, and where it holds. The namespace "" is the whole cluster. A star in the rule is a wildcard. */
export interface ScopedRule {
  readonly namespace: string;
  readonly rule: PolicyRule;
}

const WRITTEN_ORDER = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"] as const;
const MERGE_ORDER = ["verbs", "resourceNames", "resources", "apiGroups", "nonResourceURLs"] as const;

/**
 * The action must be as the authorizer saw it: a POST to a collection has no name, whatever its body says.
 * Undefined if only a wildcard could allow it, or if its namespace cannot exist.
 */
export function permissionFor(action: Attributes): ScopedRule | undefined {
  if (action.verb === "*" || action.verb === "") return undefined;
  if (action.path === undefined) return resourcePermission(action);
  if (action.path.endsWith("*")) return undefined;
  return { namespace: "", rule: { nonResourceURLs: [action.path], verbs: [action.verb] } };
}

function resourcePermission(action: ResourceAttributes): ScopedRule | undefined {
  const { verb, group, resource, subresource, name } = action;
  if (group === "*" || resource === "*" || resource === "" || resource.includes("/")) return undefined;
  // A Namespace is asked for inside itself. A Role there could not exist before it, and would go with it.
  const isNamespace = group === "" && resource === "namespaces" && name === action.namespace;
  const namespace = isNamespace ? "" : action.namespace;
  if (namespace !== "" && dnsLabel(namespace)) return undefined;
  const rule = {
    apiGroups: [group],
    resources: [subresource ? `${resource}/${subresource}` : resource],
    verbs: [verb],
  };
  return { namespace, rule: name ? { ...rule, resourceNames: [name] } : rule };
}

/** The same grants in few rules, in an order that does not depend on the input's. The cluster's come first. */
export function mergedPermissions(permissions: Iterable<ScopedRule>): ScopedRule[] {
  const byNamespace = new Map<string, PolicyRule[]>();
  for (const { namespace, rule } of withoutCovered(permissions)) append(byNamespace, namespace, rule);
  const joined = [...byNamespace].flatMap(([namespace, rules]) =>
    MERGE_ORDER.reduce(joinedAlong, rules).map((rule) => ({ namespace, rule: inWrittenOrder(rule) })),
  );
  return sortedBy(joined, keyOf);
}

/** Single grants, none of which another makes. */
function withoutCovered(permissions: Iterable<ScopedRule>): ScopedRule[] {
  const all = [...permissions].flatMap(({ namespace, rule }) =>
    Array.from(piecesOf(rule), (piece) => ({ namespace: piece.nonResourceURLs ? "" : namespace, rule: piece })),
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
    if (wider.length > 0 && [...uncovered(wider, [rule])].length === 0) kept.delete(key);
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
