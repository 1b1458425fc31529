// What the answer for one user and that for all service accounts share: the roles, and what is said of the log.
import { type LeastPrivilege, leastPrivilege } from "../../../analysis/least-privilege/least-privilege.ts";
import type { Usage } from "../../../analysis/least-privilege/usage.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { streamCreateCheck } from "../../../analysis/shared/equivalent-verbs.ts";
import { placedActionText } from "../../../analysis/shared/question.ts";
import { distinct } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import type { Attributes } from "../../../model/attributes.ts";
import type { UserInfo } from "../../../model/users.ts";
import { FEATURES } from "../../../model/versions/features.ts";
import type { Activity, LoggedActivity } from "../../../sources/audit-log/activity-types.ts";
import { withoutObjectName } from "../../../sources/audit-log/attributes.ts";
import { describeCoverage, type LogCoverage } from "../../../sources/audit-log/coverage.ts";
import { describeGaps } from "../../../sources/audit-log/reviews.ts";
import type { SubjectFlags } from "../../questions/question-flags.ts";
import type { SourceFlags } from "../../questions/source-flags.ts";
import { type Line, printNote } from "../../shared/report.ts";

export interface LeastPrivilegeFlags extends SourceFlags, SubjectFlags {
  readonly auditLog: readonly string[];
  readonly allServiceAccounts?: boolean;
  readonly since?: string;
  readonly until?: string;
  readonly includeRefused?: boolean;
  readonly anyName?: boolean;
  readonly output: string;
}

/** What an answer rests on. */
export interface LogBasis extends LogCoverage {
  readonly hidesReviews: boolean;
  /** A sentence for each way in which this log may lack a use. */
  readonly gaps: readonly string[];
}

export const MAX_ITEMS_SHOWN = 5;
export const UNDETERMINED_TITLE = "Cannot tell, since the log does not show these checks";

const LIMITS_OF_ANY_LOG =
  "A log lacks what its policy omits, perhaps other servers' access reviews too, and the rules that the author of a role or binding must hold.";
const WEBSOCKETS_NEED_CREATE = "AuthorizePodWebsocketUpgradeCreatePermission";

export function logBasis({ coverage, hidesReviews }: LoggedActivity): LogBasis {
  return { ...coverage, hidesReviews, gaps: describeGaps(coverage, hidesReviews) };
}

export function coverageText(log: LogBasis): string {
  return `Audit log: ${describeCoverage(log)}`;
}

/** Text has the gaps beside the answer. The other formats go to programs, so a person hears of them here. */
export function warnOfGaps({ gaps }: LogBasis, output: string): void {
  if (output !== "text") for (const gap of gaps) printNote(`warning: ${gap}`);
}

export function gapLines({ gaps }: LogBasis, callsAnyUnused: boolean): Line[] {
  const texts = [...gaps, ...(callsAnyUnused ? [LIMITS_OF_ANY_LOG] : [])];
  return texts.flatMap((text, index): Line[] => [
    ...(index === 0 ? [""] : []),
    { text: `! ${text}`, style: "caution" },
  ]);
}

export function requestsText({ allowed, refused }: Activity["requests"]): string {
  return `${counted(allowed, "allowed request")} and ${counted(refused, "refused one")}`;
}

/** The warnings also name all that the roles leave out. */
export function buildRoles(
  model: AccessModel,
  user: UserInfo,
  { checks, reviewed, requests }: Usage & Pick<Activity, "requests">,
  { anyName, includeRefused }: LeastPrivilegeFlags,
): LeastPrivilege {
  const roles = leastPrivilege(model, user, anyName ? checks.map(withoutObjectName) : checks);
  const warnings = [
    requests.refused > 0 &&
      !includeRefused &&
      `left out: ${counted(requests.refused, "refused request")}; --include-refused allows those too`,
    requests.unknown > 0 && `left out: ${counted(requests.unknown, "request")} with no outcome or no readable URL`,
    roles.inexpressible.length > 0 && `left out, because no rule allows just that: ${actionsText(roles.inexpressible)}`,
    reviewed.notAllowed.length > 0 &&
      `left out, because nothing shows that another server's review allowed it: ${actionsText(reviewed.notAllowed)}`,
  ].filter((warning) => warning !== false);
  return { ...roles, warnings: [...roles.warnings, ...warnings, ...versionWarnings(model, checks)] };
}

/** A log does not say which version wrote it. */
export function versionWarnings(model: AccessModel, checks: readonly Attributes[]): string[] {
  if (model.hasFeature(WEBSOCKETS_NEED_CREATE) || !checks.some(streamCreateCheck)) return [];
  const since = FEATURES[WEBSOCKETS_NEED_CREATE];
  return [
    `from Kubernetes ${since}, an exec, attach or port-forward that is logged as get needs create too; this is for ${model.version}, so give --kube-version for a newer cluster`,
  ];
}

export function actionsText(actions: readonly Attributes[]): string {
  return firstFew(distinct(actions.map(placedActionText)), MAX_ITEMS_SHOWN);
}
