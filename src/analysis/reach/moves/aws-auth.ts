// EKS maps IAM identities to users and groups by one ConfigMap, in which `system:masters` can be named.
import { memoized } from "../../../base/collections.ts";
import { CONFIG_MAPS } from "../../../model/types/core.ts";
import { CLUSTER_ROLES, ROLES } from "../../../model/types/rbac.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { configMapName, replaceObject } from "../controllers/writes.ts";
import { rightsTest } from "../held-permissions.ts";
import { type Move, type SearchState, WRITE_VERBS } from "../move.ts";

const AWS_AUTH = configMapName("kube-system", "aws-auth");
const writesConfigMaps = rightsTest([{ verbs: WRITE_VERBS, resource: CONFIG_MAPS }]);

export function* mapIamIdentity(state: SearchState): Iterable<Move> {
  const { cluster, permissions } = state;
  const { namespace, name } = AWS_AUTH;
  const isHeldIn = (scope: string) => permissions.boundRulesIn(scope).some(({ rules }) => writesConfigMaps(rules));
  if (!mayBeEks(cluster) || !(isHeldIn("") || isHeldIn(namespace))) return;
  const exists = cluster.model.find(AWS_AUTH) !== undefined;
  const needs = replaceObject(state, { kind: "aws-auth", resource: CONFIG_MAPS, namespace, name }, exists);
  const assumes = "the cluster is EKS, its authentication mode is not API alone, and the attacker has an IAM identity";
  if (needs) yield { kind: "aws-auth", needs, through: AWS_AUTH, gain: { kind: "rights", namespace: "" }, assumes };
}

/** Manifests do not say where they run. There the ConfigMap, or a rule that names it, is the sign. */
const mayBeEks = memoized(({ model }: ClusterIndex): boolean => {
  const { distribution } = model.inventory;
  if (model.find(AWS_AUTH)) return true;
  if (distribution) return distribution === "EKS";
  return [...model.all(CLUSTER_ROLES), ...model.all(ROLES)].some(({ rules }) =>
    rules?.some(({ resourceNames }) => resourceNames?.includes(AWS_AUTH.name)),
  );
});
