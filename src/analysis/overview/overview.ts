// The explorer's first page as plain data: who is or can become cluster-admin, what each node reaches, what admission
// closes, and lint's findings. Every subject is searched to the end.

import type { ObjectName } from "../../authz/evidence.ts";
import type { SourceProblem } from "../../sources/inventory/inventory.ts";
import { borrowersOf } from "../check/built-in.ts";
import type { Everybody } from "../check/ways.ts";
import { type Finding, lint } from "../lint/lint.ts";
import type { Path } from "../shared/paths.ts";
import { adminPaths } from "../shared/paths.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";
import { builtInTest } from "./built-in.ts";
import { type Closure, findClosures } from "./closed.ts";
import { findAdminEscalations, type StepSummary } from "./escalations.ts";
import { type NodeReach, nodesByReach } from "./nodes.ts";

export interface ListedSubject {
  readonly subject: Subject;
  /** It is one of Kubernetes' own subjects, and is listed only for the permissions that it has in every cluster. */
  readonly builtIn: boolean;
  /** The pods and workloads that run as it, if it is one of Kubernetes' own controllers. */
  readonly borrowers: readonly ObjectName[];
}

export interface Admin extends ListedSubject {
  readonly paths: readonly Path[];
}

export interface EscalatingSubject extends ListedSubject {
  /** A shortest way to cluster-admin. */
  readonly escalation: readonly StepSummary[];
}

export interface Overview {
  /** How many ServiceAccounts, users and groups were searched. */
  readonly subjects: number;
  /** Groups first, since each stands for many. */
  readonly admins: readonly Admin[];
  /** Those who can become cluster-admin, the shortest ways first. Nodes are in `nodes`. */
  readonly escalating: readonly EscalatingSubject[];
  /** Every node. Those that reach the most come first. */
  readonly nodes: readonly NodeReach[];
  /** Those that stop the most subjects come first. */
  readonly closures: readonly Closure[];
  /** Errors first. */
  readonly findings: readonly Finding[];
  readonly problems: readonly SourceProblem[];
}

export function overview(everybody: Everybody): Overview {
  const { cluster, finder } = everybody;
  const { model } = cluster;
  const escalations = findAdminEscalations(finder);
  const isBuiltIn = builtInTest(cluster);
  const listed = escalations.map(({ subject, escalation }) => {
    const borrowers = borrowersOf(cluster, subject);
    return { subject, escalation, borrowers, builtIn: borrowers.length === 0 && isBuiltIn(subject, escalation) };
  });
  return {
    subjects: cluster.subjects.size,
    admins: listed
      .filter(({ escalation }) => escalation.length === 0)
      .map(({ escalation, ...admin }) => ({ ...admin, paths: adminPaths(model, userOf(admin.subject)) })),
    escalating: listed
      .filter(({ escalation }) => escalation.length > 0)
      .sort((a, b) => a.escalation.length - b.escalation.length),
    nodes: nodesByReach(finder),
    closures: findClosures(everybody, new Set(listed.map(({ subject }) => subjectText(subject)))),
    findings: lint(model).sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error")),
    problems: model.inventory.problems,
  };
}
