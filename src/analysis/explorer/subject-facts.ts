// What the explorer's form and pages show about a subject.
import { MASTERS, type UserInfo } from "../../model/users.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import type { IndexedPod } from "../reach/pods/pods.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";

/** The inverse of `parseSubject`. */
export function subjectArgument(subject: Subject): string {
  if (subject.kind === "ServiceAccount") return `sa/${subject.namespace}/${subject.name}`;
  return `${subject.kind.toLowerCase()}/${subject.name}`;
}

/** Unlike with `--as-group`, the subject keeps the groups that logging in gives. */
export function userInGroups(subject: Subject, further: readonly string[]): UserInfo {
  const user = userOf(subject);
  return { ...user, groups: [...new Set([...further, ...user.groups])] };
}

/** The pods on a node, or the pods and workloads that run as a ServiceAccount. */
export function podsOfSubject(cluster: ClusterIndex, subject: Subject): readonly IndexedPod[] {
  if (subject.kind === "Node") return cluster.podsByNode.get(subject.name) ?? [];
  if (subject.kind !== "ServiceAccount") return [];
  return (cluster.podsByNamespace.get(subject.namespace) ?? []).filter(
    ({ serviceAccount }) => serviceAccount === subject.name,
  );
}

/** Whether a binding, a pod or an object of its own names the subject. system:masters needs none of these. */
export function isNamed(cluster: ClusterIndex, subject: Subject): boolean {
  if (subject.kind === "Node") return cluster.model.nodes().includes(subject.name);
  return cluster.subjects.has(subjectText(subject)) || (subject.kind === "Group" && subject.name === MASTERS);
}
