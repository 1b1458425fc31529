// Telling what every Kubernetes has from what the sources add. A name or a label proves nothing, since anybody can
// write one: the subject is compared with itself in a new cluster.
import { equalJson } from "../../base/json.ts";
import type { RoleBinding } from "../../model/types/rbac.ts";
import { roleOf } from "../reach/held-permissions.ts";
import { Targets } from "../reach/targets.ts";
import { nameOf } from "../shared/access-model.ts";
import { newCluster } from "../shared/new-cluster.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";
import { type Hop, waysToAdmin } from "./ways.ts";

export function builtInTest(targets: Targets): (holder: Subject, way: readonly Hop[]) => boolean {
  const fresh = new Targets(newCluster(), targets.audiences);
  const usualWays = new Map(waysToAdmin(fresh).map(({ holder, way }) => [subjectText(holder), way]));
  const hasUsualRules = (binding: RoleBinding): boolean =>
    equalJson(rulesOf(targets, binding), rulesOf(fresh, binding));
  return (holder, way) => {
    const subject = subjectText(holder);
    const [bindings, usual] = [targets.bindings.get(subject) ?? [], new Set(fresh.bindings.get(subject)?.map(keyOf))];
    if (usual.size === 0 || !bindings.every((binding) => usual.has(keyOf(binding)))) return false;
    if (way.length === 0) return usualWays.get(subject)?.length === 0;
    // Some controllers find a way with their usual rights as soon as a cluster has pods.
    return usualWays.has(subject) || bindings.every(hasUsualRules);
  };
}

function keyOf(binding: RoleBinding): string {
  return JSON.stringify([nameOf(binding), roleOf(binding)]);
}

function rulesOf({ model }: Targets, binding: RoleBinding): unknown {
  return model.rbac.effectiveRules(roleOf(binding))?.rules;
}
