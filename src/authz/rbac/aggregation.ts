// What an aggregating ClusterRole grants, worked out from the rules that are written in other roles.
// Upstream: k8s.io/kubernetes/pkg/controller/clusterroleaggregation.
import type { StringMap } from "../../model/objects.ts";
import type { Requirement } from "../../model/selectors.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";

export type Selector = readonly Requirement[];

export interface ClusterRoleEntry {
  readonly name: string;
  readonly labels: StringMap | undefined;
  /** Empty in an aggregating role: what is stored there is an old result, which must not keep itself alive. */
  readonly rules: readonly PolicyRule[];
  /** Present in an aggregating role. */
  readonly selectors?: readonly Selector[];
}

export interface EffectiveRules {
  readonly rules: readonly PolicyRule[];
  /** For each aggregated rule, the ClusterRole in which it is written. */
  readonly origins?: ReadonlyMap<PolicyRule, string>;
}

export interface Aggregate extends EffectiveRules {
  /** Every selector that was followed. A role that none of them matches has no bearing on the result. */
  readonly followed: readonly Selector[];
}

type Select = (selector: Selector) => readonly ClusterRoleEntry[];

/** Rules come by selector, then in the order of `select`, without exact repeats. */
export function aggregate(root: ClusterRoleEntry, select: Select): Aggregate {
  const roles = [...reachableFrom(root, select)];
  const origins = new Map<PolicyRule, string>();
  const seen = new Set<string>();
  for (const { name, rules } of roles) {
    for (const rule of rules) {
      const identity = ruleKey(rule);
      if (!seen.has(identity)) origins.set(rule, name);
      seen.add(identity);
    }
  }
  return { rules: [...origins.keys()], origins, followed: roles.flatMap((role) => role.selectors ?? []) };
}

/** Depth first, each role once. It does not recurse, since a chain can be of any length. */
function reachableFrom(root: ClusterRoleEntry, select: Select): Set<ClusterRoleEntry> {
  const reached = new Set<ClusterRoleEntry>();
  const pending = [root];
  for (let role = pending.pop(); role; role = pending.pop()) {
    if (reached.has(role)) continue;
    reached.add(role);
    for (const part of role.selectors?.flatMap(select).reverse() ?? []) if (!reached.has(part)) pending.push(part);
  }
  return reached;
}

function ruleKey({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string {
  return JSON.stringify([verbs, apiGroups, resources, resourceNames, nonResourceURLs].map((words) => words ?? []));
}
