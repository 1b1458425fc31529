// What a role grants, where that is written, and who holds it.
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
  /** The ClusterRoles that this one gathers, at any depth. */
  readonly parts: readonly ObjectName[];
  /** The ClusterRoles that gather this one, at any depth. */
  readonly partOf: readonly ObjectName[];
  /** Of the role itself, then of those that gather it. */
  readonly grants: readonly Grant[];
}

/** Undefined where the role does not exist. */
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
  const partOf = others.filter((other) => gathers(model, other, role));
  const all = model.rbac.allGrants();
  const grants = [role, ...partOf]
    .map(objectText)
    .flatMap((text) => all.filter((grant) => objectText(grant.role) === text));
  return { parts: others.filter((other) => gathers(model, role, other)), partOf, grants };
}

/** Not by the rules' origins, which name only the first of the roles that have the same rule. */
function gathers(model: AccessModel, whole: ObjectName, part: ObjectName): boolean {
  const { followed = [] }: Partial<Aggregate> = model.rbac.effectiveRules(whole) ?? {};
  const metadata = model.find(part)?.object.metadata;
  return metadata !== undefined && followed.some((selector) => matchesLabels(selector, metadata.labels));
}
