// What an aggregating ClusterRole grants, worked out from the rules that are written in other roles.
// Upstream: k8s.io/kubernetes/pkg/controller/clusterroleaggregation.
import type { StringMap } from "../../model/objects.ts";
import type { Requirement } from "../../model/selectors.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import { RuleSet } from "./rule-set.ts";

export type Selector = readonly Requirement[];

export interface AggregationOptions {
  /**
   * Whether an aggregating role also grants its own `rules`, and passes them on. Kubernetes grants them until its
   * controller replaces them, which never happens while the selected roles have no rules, and need not in a cycle. The
   * questions count them, since a grant in doubt exists. The server does not, so that no rule outlives its source.
   */
  readonly countStoredRules?: boolean;
}

/** Its rules are empty in an aggregating role, unless `countStoredRules` is set. */
export class ClusterRoleEntry extends RuleSet {
  readonly name: string;
  readonly labels: StringMap | undefined;
  /** Present in an aggregating role. */
  readonly selectors: readonly Selector[] | undefined;
  #keys: readonly string[] | undefined;

  constructor(name: string, labels: StringMap | undefined, rules: readonly PolicyRule[], selectors?: Selector[]) {
    super(rules);
    this.name = name;
    this.labels = labels;
    this.selectors = selectors;
  }

  /** The `ruleKey` of each rule. They are kept, since many roles may aggregate this one. */
  get keys(): readonly string[] {
    this.#keys ??= this.rules.map(ruleKey);
    return this.#keys;
  }
}

export interface EffectiveRules extends RuleSet {
  /** For each aggregated rule, the ClusterRole in which it is written. The role's own stored rules have none. */
  readonly origins?: ReadonlyMap<PolicyRule, string>;
}

export interface Aggregate extends EffectiveRules {
  /** Every selector that was followed. A role that none of them matches has no bearing on the result. */
  readonly followed: readonly Selector[];
}

type Select = (selector: Selector) => readonly ClusterRoleEntry[];

/**
 * Rules come by selector, then in the order of `select`, without exact repeats. Those stored in aggregating roles come
 * last, the deepest first, since they are mostly copies.
 */
export function aggregate(root: ClusterRoleEntry, select: Select): Aggregate {
  const roles = [...reachableFrom(root, select)];
  const aggregating = roles.filter(({ selectors }) => selectors);
  const origins = new Map<PolicyRule, string>();
  const distinct = new Map<string, PolicyRule>();
  for (const role of [...roles.filter(({ selectors }) => !selectors), ...aggregating.toReversed()]) {
    for (const [at, identity] of role.keys.entries()) {
      const rule = role.rules[at] as PolicyRule;
      if (distinct.has(identity)) continue;
      distinct.set(identity, rule);
      if (role !== root) origins.set(rule, role.name);
    }
  }
  const followed = aggregating.flatMap((role) => role.selectors ?? []);
  return Object.assign(new RuleSet([...distinct.values()]), { origins, followed });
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

/** Equal for rules that are written alike. */
export function ruleKey({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string {
  return JSON.stringify([verbs, apiGroups, resources, resourceNames, nonResourceURLs].map((words) => words ?? []));
}
