// Who has a right that may well lead to the whole cluster, though no step follows it, so that an all-clear is not silent
// about it. It goes through the bindings and searches nobody. `reach` lists all such rights of one subject.
import { memoized } from "../../base/collections.ts";
import type { PolicyRule } from "../../model/types/rbac.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { identityGain } from "../reach/move.ts";
import { CONDITIONS } from "../reach/rights/conditions.ts";
import { dangerousRightsOf } from "../reach/rights/granted.ts";
import { RISKS, type RiskKind } from "../reach/rights/risks.ts";
import { isClusterAdmin, Search } from "../reach/search.ts";
import { rulesOfGrant } from "../shared/paths.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";
import { borrowersOf, isBuiltInGrant } from "./built-in.ts";
import type { HeldRisk } from "./rules.ts";

/** These also come from a RoleBinding. The others are about resources outside of namespaces. */
const IN_NAMESPACES: readonly RiskKind[] = ["system-secrets", "system-config"];
const GRAVE: readonly RiskKind[] = [
  ...IN_NAMESPACES,
  ...(["admission", "api-services", "crds", "certificates", "kubelet", "node-objects"] as const),
];

const graveRightsOf = memoized((rules: readonly PolicyRule[]) =>
  dangerousRightsOf(rules).filter(({ risk }) => GRAVE.includes(risk)),
);

/** Leaves out Kubernetes' own grants, cluster-admins, and those of whom the answer or the rules tell already. */
export function findGraveRisks(cluster: ClusterIndex, isKnown: (subject: Subject) => boolean): HeldRisk[] {
  const { model } = cluster;
  const { state } = new Search(cluster, {}, { isGoal: () => false });
  const found = new Map<string, HeldRisk>();
  for (const grant of model.rbac.allGrants()) {
    const { namespace } = grant.binding;
    const rights = graveRightsOf(rulesOfGrant(model, grant)).filter(
      (right) =>
        (namespace === "" || IN_NAMESPACES.includes(right.risk)) &&
        (!CONDITIONS[right.risk] || CONDITIONS[right.risk]?.(state, right, namespace)),
    );
    if (rights.length === 0) continue;
    const subject = subjectOf(grant.subject);
    if (isKnown(subject)) continue;
    if (isBuiltInGrant(model, grant.binding, grant.role, subject) && borrowersOf(cluster, subject).length === 0)
      continue;
    if (isClusterAdmin(model, identityGain(subject))) continue;
    for (const { risk: kind } of rights)
      found.set(`${kind} ${subjectText(subject)}`, { subject, kind, allows: RISKS[kind] });
  }
  return [...found.values()].sort((a, b) => GRAVE.indexOf(a.kind) - GRAVE.indexOf(b.kind));
}
