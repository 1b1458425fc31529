// Who is cluster-admin or can become it, found with the search of `reach`.
import { MASTERS } from "../../model/users.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { searchReach } from "../reach/reach.ts";
import type { Reach, StepKind } from "../reach/steps.ts";
import { gainText } from "../reach/text.ts";
import { roleOf } from "../shared/access-model.ts";
import { sortedGroups } from "../shared/paths.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";

/** A step in a few words. */
export interface StepSummary {
  readonly kind: StepKind;
  readonly gain: string;
}

export interface AdminEscalation {
  readonly subject: Subject;
  /** Empty for a subject that is cluster-admin already. */
  readonly escalation: readonly StepSummary[];
}

const KINDS = ["Group", "User", "ServiceAccount"];

/** Searches from every ServiceAccount, user and group. The result is sorted by kind and name. */
export function findAdminEscalations(cluster: ClusterIndex): AdminEscalation[] {
  const masters: Subject = { kind: "Group", name: MASTERS };
  const subjects = new Map(cluster.subjects).set(subjectText(masters), masters);
  const found = sortedGroups(subjects.values(), (subject) => rightsKey(cluster, subject)).flatMap(([, alike]) => {
    const escalation = summarizePath(searchReach(cluster, alike[0]));
    return escalation ? alike.map((subject) => ({ subject, escalation })) : [];
  });
  const order = ({ subject }: AdminEscalation): string => `${KINDS.indexOf(subject.kind)} ${subjectText(subject)}`;
  return sortedGroups(found, order).map(([, [only]]) => only);
}

export function summarizePath({ clusterAdmin, path, steps }: Reach): StepSummary[] | undefined {
  if (!clusterAdmin) return undefined;
  return path.flatMap((id) => steps[id - 1] ?? []).map(({ kind, gain }) => ({ kind, gain: gainText(gain) }));
}

/**
 * Subjects with the same groups, and the same roles in the same namespaces, escalate alike. One search serves them all.
 */
function rightsKey({ bindings }: ClusterIndex, subject: Subject): string {
  const own = bindings.get(subjectText(subject)) ?? [];
  return JSON.stringify([userOf(subject).groups, own.map((binding) => [binding.metadata.namespace, roleOf(binding)])]);
}
