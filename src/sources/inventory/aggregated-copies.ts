// What a cluster's controller has copied into aggregating ClusterRoles.
import { ruleKey } from "../../authz/rbac/aggregation.ts";
import { ClusterRoles } from "../../authz/rbac/cluster-roles.ts";
import { CLUSTER_ROLES, type Role } from "../../model/types/rbac.ts";
import type { Manifest } from "../manifests/objects.ts";
import type { InventoryItem } from "./inventory.ts";

/**
 * Takes out of each aggregating role the copies of its parts' rules, if the manifests could change a part. The
 * questions count stored rules, so a copy would hide that a manifest removes the rule.
 */
export function withoutAggregatedCopies(
  items: readonly InventoryItem[],
  manifests: readonly Manifest[],
): readonly InventoryItem[] {
  if (!manifests.some(({ object }) => object.kind === "ClusterRole")) return items;
  const roles = new ClusterRoles();
  for (const { resource, object } of items) {
    if (resource === CLUSTER_ROLES) roles.update(object.metadata.name ?? "", object);
  }
  return items.map((item) => {
    const role: Role = item.object;
    if (!role.aggregationRule || !role.rules) return item;
    const copied = new Set(roles.rulesOf(role.metadata.name ?? "")?.rules.map(ruleKey));
    return { ...item, object: { ...role, rules: role.rules.filter((rule) => !copied.has(ruleKey(rule))) } };
  });
}
