// Tells the subjects that every cluster has from those that the sources add. A name or a label proves nothing, since
// anybody can write one, so the subject is compared with itself in a new cluster.
import { equalJson } from "../../base/json.ts";
import type { RoleBinding } from "../../model/types/rbac.ts";
import { WayFinder } from "../check/way-finder.ts";
import { ClusterIndex } from "../reach/cluster-index.ts";
import { nameOf, newCluster, roleOf } from "../shared/access-model.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { findAdminEscalations, type StepSummary } from "./escalations.ts";

export function builtInTest(cluster: ClusterIndex): (subject: Subject, escalation: readonly StepSummary[]) => boolean {
  const fresh = new ClusterIndex(newCluster(cluster.model.version), cluster.audiences);
  const defaultEscalations = new Map(
    findAdminEscalations(new WayFinder(fresh)).map(({ subject, escalation }) => [subjectText(subject), escalation]),
  );
  const hasDefaultRules = (binding: RoleBinding): boolean =>
    equalJson(rulesOf(cluster, binding), rulesOf(fresh, binding));
  return (subject, escalation) => {
    const key = subjectText(subject);
    const [bindings, defaultBindings] = [cluster.bindings.get(key) ?? [], new Set(fresh.bindings.get(key)?.map(keyOf))];
    if (defaultBindings.size === 0 || !bindings.every((binding) => defaultBindings.has(keyOf(binding)))) return false;
    if (escalation.length === 0) return defaultEscalations.get(key)?.length === 0;
    // Some controllers can escalate with their default permissions as soon as a cluster has pods.
    return defaultEscalations.has(key) || bindings.every(hasDefaultRules);
  };
}

function keyOf(binding: RoleBinding): string {
  return JSON.stringify([nameOf(binding), roleOf(binding)]);
}

function rulesOf({ model }: ClusterIndex, binding: RoleBinding): unknown {
  return model.rbac.effectiveRules(roleOf(binding))?.rules;
}
