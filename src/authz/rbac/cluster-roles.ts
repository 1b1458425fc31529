// The ClusterRoles' effective rules, with aggregation applied.
import { equalJson } from "../../base/json.ts";
import { matchesLabels, requirementsOf } from "../../model/selectors.ts";
import type { Role } from "../../model/types/rbac.ts";
import { TripleMap } from "../triple-map.ts";
import {
  type Aggregate,
  type AggregationOptions,
  aggregate,
  ClusterRoleEntry,
  type EffectiveRules,
  type Selector,
} from "./aggregation.ts";

/** A write drops the cached aggregates that it affects, and the next read computes them again. */
export class ClusterRoles {
  readonly #roles = new Map<string, ClusterRoleEntry>();
  /** By label key, label value and name. */
  readonly #byLabel = new TripleMap<ClusterRoleEntry>();
  readonly #aggregates = new Map<string, Aggregate>();
  readonly #options: AggregationOptions;

  constructor(options: AggregationOptions = {}) {
    this.#options = options;
  }

  get size(): number {
    return this.#roles.size + this.#byLabel.size + this.#aggregates.size;
  }

  rulesOf(name: string): EffectiveRules | undefined {
    const role = this.#roles.get(name);
    if (!role?.selectors) return role;
    const result = this.#aggregates.get(name) ?? aggregate(role, (selector) => this.#select(selector));
    this.#aggregates.set(name, result);
    return result;
  }

  update(name: string, role: Role | undefined): void {
    const before = this.#roles.get(name);
    const after = role && buildEntry(name, role, this.#options);
    if (equalJson(before, after)) return;
    if (before) this.#remove(before);
    if (after) this.#add(after);
  }

  #add(role: ClusterRoleEntry): void {
    this.#roles.set(role.name, role);
    for (const [key, value] of Object.entries(role.labels ?? {})) this.#byLabel.set(key, value, role.name, role);
    this.#dropAggregatesOver(role);
  }

  #remove(role: ClusterRoleEntry): void {
    this.#roles.delete(role.name);
    for (const [key, value] of Object.entries(role.labels ?? {})) this.#byLabel.delete(key, value, role.name);
    this.#dropAggregatesOver(role);
  }

  #dropAggregatesOver(role: ClusterRoleEntry): void {
    this.#aggregates.delete(role.name);
    for (const [name, { followed }] of this.#aggregates) {
      if (followed.some((selector) => matchesLabels(selector, role.labels))) this.#aggregates.delete(name);
    }
  }

  /** The roles that match, by name. */
  #select(selector: Selector): ClusterRoleEntry[] {
    return this.#candidatesFor(selector)
      .filter((role) => matchesLabels(selector, role.labels))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #candidatesFor(selector: Selector): ClusterRoleEntry[] {
    const listed = selector.find(({ operator }) => operator === "In");
    if (!listed) return [...this.#roles.values()];
    return [...new Set(listed.values)].flatMap((value) => [...this.#byLabel.values(listed.key, value)]);
  }
}

function buildEntry(
  name: string,
  { metadata: { labels }, rules, aggregationRule }: Role,
  { countStoredRules }: AggregationOptions,
): ClusterRoleEntry {
  if (!aggregationRule) return new ClusterRoleEntry(name, labels, rules ?? []);
  const selectors = aggregationRule.clusterRoleSelectors?.map(requirementsOf) ?? [];
  return new ClusterRoleEntry(name, labels, countStoredRules ? (rules ?? []) : [], selectors);
}
