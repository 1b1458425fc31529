// What a role grants, where that is written, and who is bound to it.
import type { ObjectName } from "../../authz/evidence.ts";
import type { Aggregate } from "../../authz/rbac/aggregation.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { matchesLabels } from "../../model/selectors.ts";
import { CLUSTER_ROLES, type PolicyRule } from "../../model/types/rbac.ts";
import type { Origin } from "../../sources/inventory/inventory.ts";
import { type AccessModel, nameOf } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";

export interface PlacedRule {
  readonly rule: PolicyRule;
  readonly origin?: Origin;
  readonly aggregatedFrom?: string;
}

export interface RoleFacts {
  /** The ClusterRoles that this one aggregates, at any depth. */
  readonly parts: readonly ObjectName[];
  /** The ClusterRoles that aggregate this one, at any depth. */
  readonly partOf: readonly ObjectName[];
  /** The grants of the role itself, then those of the roles that aggregate it. */
  readonly grants: readonly Grant[];
}

/** A role's effective rules, each with where it is written. Undefined if the role does not exist. */
export function placedRules(model: AccessModel, role: ObjectName): PlacedRule[] | undefined {
  const effective = model.rbac.effectiveRules(role);
  return effective?.rules.map((rule) => {
    const aggregatedFrom = effective.origins?.get(rule);
    return { rule, aggregatedFrom, origin: model.originOfRule({ role, rule, aggregatedFrom }) };
  });
}

export function roleFacts(model: AccessModel, role: ObjectName): RoleFacts {
  const clusterRoles = role.kind === "ClusterRole" ? model.all(CLUSTER_ROLES).map(nameOf) : [];
  const others = clusterRoles.filter(({ name }) => name !== role.name);
  const partOf = others.filter((other) => aggregates(model, other, role));
  const all = model.rbac.allGrants();
  const grants = [role, ...partOf]
    .map(objectText)
    .flatMap((text) => all.filter((grant) => objectText(grant.role) === text));
  return { parts: others.filter((other) => aggregates(model, role, other)), partOf, grants };
}

/** Uses the selectors, because a rule's origin names only the first of the roles that have that rule. */
function aggregates(model: AccessModel, whole: ObjectName, part: ObjectName): boolean {
  const { followed = [] }: Partial<Aggregate> = model.rbac.effectiveRules(whole) ?? {};
  const metadata = model.find(part)?.object.metadata;
  return metadata !== undefined && followed.some((selector) => matchesLabels(selector, metadata.labels));
}
