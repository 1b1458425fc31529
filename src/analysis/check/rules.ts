// A team's rules and the answer of `check`, as plain data. The answer is printed as JSON, so its field names and values
// are a promise to users (docs/questions/check.md).
import type { BlindSpot } from "../../sources/inventory/inventory.ts";
import type { ApplyingController } from "../reach/controllers/table.ts";
import type { RiskKind } from "../reach/rights/risks.ts";
import type { Step } from "../reach/steps.ts";
import type { Path } from "../shared/paths.ts";
import type { Subject } from "../shared/subjects.ts";

export const NAMED_GOALS = ["cluster-admin", "read-secrets", "node"] as const;

/** Reached by any one of the verbs on any one of the resources, even for a single object. `*` stands for any. */
export interface PermissionGoal {
  readonly verbs: readonly string[];
  readonly apiGroups: readonly string[];
  /** Such as `pods` or `pods/exec`. */
  readonly resources: readonly string[];
}

/** `node` is root on a node, or the credential of a node other than oneself. Cluster-admin reaches every goal. */
export type Goal = (typeof NAMED_GOALS)[number] | PermissionGoal;

/** An exception to a rule. In a pattern, `*` stands for any text, and nothing else is special. */
export interface Allowed {
  /** A subject as `reach` takes it, or a pattern such as `sa/monitoring/*`. */
  readonly subject: string;
  readonly reason?: string;
  /** The last day on which it counts, in UTC, such as `2027-06-30`. */
  readonly until?: string;
}

export interface Rule {
  readonly name: string;
  readonly goal: Goal;
  /** Names or patterns, for `read-secrets` and permissions. Absent for any namespace. */
  readonly namespaces?: readonly string[];
  readonly allowed?: readonly Allowed[];
}

/** Accepts the blind spots that match every field given. `file` and `object` are patterns. */
export interface AcceptedBlindSpot {
  readonly type: BlindSpot["type"];
  /** The file as the blind spot names it, or the end of that path. */
  readonly file?: string;
  /** `KIND/NAME`, or `KIND/NAMESPACE/NAME`. */
  readonly object?: string;
  readonly reason?: string;
  readonly until?: string;
}

export interface AccessRules {
  readonly rules: readonly Rule[];
  readonly acceptedBlindSpots?: readonly AcceptedBlindSpot[];
  readonly controllers?: readonly ApplyingController[];
}

/** How one subject reaches a goal. */
export interface Way {
  readonly subject: Subject;
  /** A shortest way, numbered from 1. Empty for a subject that has the goal without a step. */
  readonly steps: readonly Step[];
  /** The grants that give the goal to the subject itself, or to the identity that the last step gains. */
  readonly paths: readonly Path[];
}

/** The worst comes first. */
export const SEVERITIES = ["critical", "high", "medium"] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Violation extends Way {
  /** Stays the same while the subject breaks the rule, whatever the way, the files and the lines. */
  readonly key: string;
  /** The rule's name. Without rules it is `becomes-cluster-admin` or `open-to-everybody`. */
  readonly rule: string;
  /** For a dangerous right that is given to everybody, that right. */
  readonly goal: Goal;
  /** The rule's own, or where the dangerous right holds. */
  readonly namespaces?: readonly string[];
  readonly severity: Severity;
  /** One sentence without its full stop, such as `User eve can read Secrets in prod`. It holds users' text. */
  readonly message: string;
  /** The exception that would allow it, had it not ended. */
  readonly ended?: Allowed;
}

export interface RuleException extends Allowed {
  readonly rule: string;
}

/** Something grave that a subject's own bindings allow, and that no step follows. */
export interface HeldRisk {
  readonly subject: Subject;
  readonly kind: RiskKind;
  /** Follows "can". */
  readonly allows: string;
}

export interface CheckAnswer {
  /** How many users, groups, ServiceAccounts and nodes were searched. */
  readonly subjects: number;
  /** By severity, then by rule, the shortest ways first. */
  readonly violations: readonly Violation[];
  /** Only of subjects that break no rule and have no exception. These are no violations. */
  readonly notFollowed: readonly HeldRisk[];
  /** The exceptions whose last day has passed. */
  readonly ended: readonly RuleException[];
  /** The exceptions that still count, and that allow nobody who reaches the goal. */
  readonly unused: readonly RuleException[];
  /** The rules' namespaces that match none of the sources, which may be misspelt. */
  readonly unmatchedNamespaces: readonly { readonly rule: string; readonly namespace: string }[];
  /** Those that the rules do not accept. An answer without violations is an all-clear only if this is empty. */
  readonly blindSpots: readonly BlindSpot[];
  readonly acceptedBlindSpots: readonly BlindSpot[];
  /** The entries of the rules' `acceptedBlindSpots` that have ended or match nothing. */
  readonly unusedAcceptances: readonly AcceptedBlindSpot[];
}
