// Stores the rules of aggregated ClusterRoles for clients to read. Authorization takes them from the RBAC index
// instead.
// Upstream: k8s.io/kubernetes/pkg/controller/clusterroleaggregation.
import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { equivalent } from "../../base/json.ts";
import { CLUSTER_ROLES } from "../../model/types/rbac.ts";
import type { ControllerContext } from "../controllers.ts";

export const AGGREGATION_MANAGER = "clusterrole-aggregation-controller";

export function roleAggregation({ store, client, queue }: ControllerContext, index: RbacIndex): void {
  const aggregating = new Set<string>();
  const roles = queue(async (name) => {
    const stored = store.get(CLUSTER_ROLES, "", name);
    const rules = [...(index.roleRules("ClusterRole", "", name) ?? [])];
    if (!stored?.aggregationRule || equivalent(stored.rules, rules)) return;
    const {
      apiVersion,
      kind,
      metadata: { uid, resourceVersion },
    } = stored;
    await client.apply(
      CLUSTER_ROLES,
      { apiVersion, kind, metadata: { name, uid, resourceVersion }, rules },
      AGGREGATION_MANAGER,
    );
  });
  store.follow(CLUSTER_ROLES, ({ name, after }) => {
    if (after?.aggregationRule) aggregating.add(name);
    else aggregating.delete(name);
    for (const each of aggregating) roles.add(each);
  });
}
