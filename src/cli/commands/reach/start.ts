// Where `reach` starts: a subject with further groups, or the inside of a pod.
import type { ClusterIndex } from "../../../analysis/reach/cluster-index.ts";
import { findPods } from "../../../analysis/reach/moves/own-pods.ts";
import {
  indexCluster,
  type ReachAnswer,
  type ReachOptions,
  type ReachStart,
  searchReach,
} from "../../../analysis/reach/reach.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { parseSubject, type Subject, subjectText } from "../../../analysis/shared/subjects.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { MASTERS, NODES_GROUP } from "../../../model/users.ts";
import { askEachRoot, printRootWarnings, type RootAnswer } from "../../questions/each-root.ts";

export function parseStart(text: string, groups: readonly string[] = []): ReachStart {
  if (!/^pods?\//i.test(text)) return { subject: parseSubject(text), groups: [...new Set(groups)] };
  const [, namespace, name, ...rest] = text.split("/");
  if (!namespace || !name || rest.length > 0)
    throw new UsageError(`${JSON.stringify(text)} is not a pod: give pod/NAMESPACE/NAME`);
  if (groups.length > 0)
    throw new UsageError("a pod has only the groups of its ServiceAccount, so leave --as-group out");
  return { pod: { namespace, name } };
}

/** Warns of names that the sources lack. A pod must be in one of the roots, and gets nothing in the others. */
export function searchEachRoot(
  models: readonly AccessModel[],
  start: ReachStart,
  options: ReachOptions,
): RootAnswer<ReachAnswer>[] {
  const roots = askEachRoot(models, (model) => indexCluster(model, options));
  const canStart = ({ answer: cluster }: RootAnswer<ClusterIndex>): boolean =>
    "subject" in start || findPods(cluster, start.pod).length > 0;
  const first = roots.find(canStart) ?? (roots[0] as RootAnswer<ClusterIndex>);
  const found = searchReach(first.answer, start);
  const nothing = { ...found, clusterAdmin: false, path: [], steps: [], closed: [], notFollowed: [] };
  printRootWarnings(roots, (root) => {
    if ("subject" in start) return nameWarnings(root.answer, start.subject, start.groups ?? []);
    return canStart(root) ? [] : [`there is no pod or workload ${start.pod.namespace}/${start.pod.name}`];
  });
  return roots.map((root) => {
    if (root === first) return { ...root, answer: found };
    return { ...root, answer: canStart(root) ? searchReach(root.answer, start) : nothing };
  });
}

/** A misspelt name would otherwise look harmless. A user who is given groups needs no binding of their own. */
function nameWarnings(cluster: ClusterIndex, subject: Subject, groups: readonly string[]): string[] {
  const isNamed = (each: Subject): boolean =>
    each.kind === "Node" ? cluster.nodes.includes(each.name) : cluster.subjects.has(subjectText(each));
  const isKnown = isNamed(subject) || (subject.kind === "User" && groups.length > 0);
  const unbound = groups.filter((name) => ![MASTERS, NODES_GROUP].includes(name) && !isNamed({ kind: "Group", name }));
  return [
    ...(isKnown ? [] : [`nothing in the sources names ${subjectText(subject)}, so it has only what its groups have`]),
    ...unbound.map((name) => `nothing in the sources names Group ${name}, so it adds no right`),
  ];
}
