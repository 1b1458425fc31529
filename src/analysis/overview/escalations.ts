// Who is cluster-admin or can become it, found with the engine of `check`.
import { goalTest } from "../check/goals.ts";
import type { WayFinder } from "../check/way-finder.ts";
import { allSubjects, waysOf } from "../check/ways.ts";
import type { StepKind } from "../reach/steps.ts";
import { gainText } from "../reach/text.ts";
import { sortedGroups } from "../shared/paths.ts";
import { type Subject, subjectText } from "../shared/subjects.ts";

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
export function findAdminEscalations(finder: WayFinder): AdminEscalation[] {
  const subjects = allSubjects(finder.cluster).filter(({ kind }) => kind !== "Node");
  const order = ({ subject }: AdminEscalation): string => `${KINDS.indexOf(subject.kind)} ${subjectText(subject)}`;
  return sortedGroups(escalationsOf(finder, subjects), order).map(([, [only]]) => only);
}

export function escalationsOf(finder: WayFinder, subjects: readonly Subject[]): AdminEscalation[] {
  return waysOf(finder, subjects, goalTest(finder.cluster.model, "cluster-admin")).map(({ subject, steps }) => ({
    subject,
    escalation: steps.map(({ kind, gain }) => ({ kind, gain: gainText(gain) })),
  }));
}
