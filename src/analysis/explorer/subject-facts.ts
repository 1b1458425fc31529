// A subject as the explorer's form and pages speak of it.
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { TargetPod } from "../reach/pods.ts";
import type { Targets } from "../reach/targets.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";

/** What `parseSubject` reads. */
export function subjectArgument(holder: Subject): string {
  if (holder.kind === "ServiceAccount") return `sa/${holder.namespace}/${holder.name}`;
  return `${holder.kind.toLowerCase()}/${holder.name}`;
}

/** Unlike with `--as-group`, the subject keeps the groups that logging in gives. */
export function userInGroups(holder: Subject, further: readonly string[]): UserInfo {
  const user = userOf(holder);
  return { ...user, groups: [...new Set([...further, ...user.groups])] };
}

/** The pods on a node, or the pods and workloads that run as an account. */
export function podsOfHolder(targets: Targets, holder: Subject): readonly TargetPod[] {
  if (holder.kind === "Node") return targets.podsByNode.get(holder.name) ?? [];
  if (holder.kind !== "ServiceAccount") return [];
  return (targets.podsByNamespace.get(holder.namespace) ?? []).filter(({ account }) => account === holder.name);
}

/** By a binding, a pod or an object of its own. The masters need none of these. */
export function isNamed({ model, holders }: Targets, holder: Subject): boolean {
  if (holder.kind === "Node") return model.nodes().includes(holder.name);
  return holders.has(subjectText(holder)) || (holder.kind === "Group" && holder.name === MASTERS);
}
