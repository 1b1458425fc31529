// The explorer's first page as plain data: who is or can become cluster-admin, what each node reaches, and lint's
// findings. Every subject is searched to the end.
import type { SourceProblem } from "../../sources/inventory/inventory.ts";
import { WayFinder } from "../check/way-finder.ts";
import { type Finding, lint } from "../lint/lint.ts";
import { ClusterIndex } from "../reach/cluster-index.ts";
import type { AccessModel } from "../shared/access-model.ts";
import type { Path } from "../shared/paths.ts";
import { adminPaths } from "../shared/paths.ts";
import { type Subject, userOf } from "../shared/subjects.ts";
import { builtInTest } from "./built-in.ts";
import { findAdminEscalations, type StepSummary } from "./escalations.ts";
import { type NodeReach, nodesByReach } from "./nodes.ts";

export interface ListedSubject {
  readonly subject: Subject;
  /** It is one of Kubernetes' own subjects, and is listed only for the permissions that it has in every cluster. */
  readonly builtIn: boolean;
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
  /** Errors first. */
  readonly findings: readonly Finding[];
  readonly problems: readonly SourceProblem[];
}

export function overview(model: AccessModel, apiAudiences: readonly string[]): Overview {
  const cluster = new ClusterIndex(model, apiAudiences);
  const finder = new WayFinder(cluster);
  const escalations = findAdminEscalations(finder);
  const isBuiltIn = builtInTest(cluster);
  const listed = escalations.map(({ subject, escalation }) => ({
    subject,
    escalation,
    builtIn: isBuiltIn(subject, escalation),
  }));
  return {
    subjects: cluster.subjects.size,
    admins: listed
      .filter(({ escalation }) => escalation.length === 0)
      .map(({ subject, builtIn }) => ({ subject, builtIn, paths: adminPaths(model, userOf(subject)) })),
    escalating: listed
      .filter(({ escalation }) => escalation.length > 0)
      .sort((a, b) => a.escalation.length - b.escalation.length),
    nodes: nodesByReach(finder),
    findings: lint(model).sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error")),
    problems: model.inventory.problems,
  };
}
