// Prints the roles that one user's requests need, and the grants that they did not use.

import {
  type LeastPrivilege,
  type UnusedGrant,
  unusedGrants,
} from "../../../analysis/least-privilege/least-privilege.ts";
import { hiddenChecks, splitUndetermined } from "../../../analysis/least-privilege/undetermined.ts";
import { findUsage, type Reviewed, withLoggedGroups } from "../../../analysis/least-privilege/usage.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { closestWord } from "../../../analysis/shared/spelling.ts";
import { distinct } from "../../../base/collections.ts";
import { firstFew } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Role } from "../../../model/types/rbac.ts";
import type { UserInfo } from "../../../model/users.ts";
import type { Activity, LoggedActivity } from "../../../sources/audit-log/activity-types.ts";
import { describeCoverage } from "../../../sources/audit-log/coverage.ts";
import { type AnswerForm, askEachRoot, printRoots, printRootWarnings, unionOf } from "../../questions/each-root.ts";
import { hasSourceFlags } from "../../questions/role-flags.ts";
import { grantText, permissionLines, printRoles, unusedRuleLines } from "../../questions/role-output.ts";
import { exitWith, type Line, originText } from "../../shared/report.ts";
import {
  actionsText,
  buildRoles,
  coverageText,
  gapLines,
  type LeastPrivilegeFlags,
  type LogBasis,
  logBasis,
  MAX_ITEMS_SHOWN,
  requestsText,
  UNDETERMINED_TITLE,
  warnOfGaps,
} from "./answer.ts";

interface Answer {
  readonly requests: Activity["requests"];
  readonly reviewed: Reviewed;
  readonly roles: LeastPrivilege["objects"];
  /** These two are undefined without sources. */
  readonly unused?: readonly UnusedGrant[];
  readonly undetermined?: readonly UnusedGrant[];
  readonly inexpressible: LeastPrivilege["inexpressible"];
  readonly warnings: readonly string[];
  readonly log: LogBasis;
}

export function answerForUser(
  asked: UserInfo,
  models: readonly AccessModel[],
  logged: LoggedActivity,
  flags: LeastPrivilegeFlags,
): void {
  const activity = logged.users.get(asked.username);
  if (!activity || activity.requests.allowed + activity.requests.refused + activity.reviews.length === 0)
    throw new UsageError(explainNoRequests(asked.username, logged));
  const [user, log, { requests }] = [withLoggedGroups(asked, activity), logBasis(logged), activity];
  const isHidden = hiddenChecks(activity.actions, log.hidesReviews);
  const roots = askEachRoot(models, (model): Answer => {
    const { checks, reviewed } = findUsage(model, user, activity);
    const { objects: roles, inexpressible, warnings } = buildRoles(model, user, { checks, reviewed, requests }, flags);
    const grants = hasSourceFlags(flags) && splitUndetermined(unusedGrants(model, user, checks), isHidden);
    return { requests, reviewed, roles, ...grants, inexpressible, warnings, log };
  });
  const summary = [`${user.username} made ${requestsText(requests)}`, coverageText(log)];
  const form: AnswerForm<Answer> = {
    lines: ({ model, answer }) => [
      ...(roots.length === 1 ? [...summary, ""] : []),
      ...neededLines(answer),
      ...unusedLines(model, answer),
      ...gapLines(log, Boolean(answer.unused?.length)),
    ],
    summary: () => summary,
    union: unite,
  };
  const { unused, warnings } = unionOf(roots, form);
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  warnOfGaps(log, flags.output);
  const comments = [...summary.map((line) => `${line}.`), ...warnings, ...log.gaps];
  if (flags.output === "yaml") printRoles(roots, ({ roles }) => roles, comments);
  else printRoots(roots, flags.output, form);
  exitWith(!unused?.length);
}

function unite(answers: readonly Answer[]): Answer {
  const all = <T>(itemsOf: (answer: Answer) => readonly T[]): T[] => distinct(answers.flatMap(itemsOf));
  return {
    ...(answers[0] as Answer),
    reviewed: { allowed: all((each) => each.reviewed.allowed), notAllowed: all((each) => each.reviewed.notAllowed) },
    roles: all(({ roles }) => roles),
    unused: all(({ unused = [] }) => unused),
    undetermined: all(({ undetermined = [] }) => undetermined),
    inexpressible: all(({ inexpressible }) => inexpressible),
    warnings: all(({ warnings }) => warnings),
  };
}

function explainNoRequests(username: string, logged: LoggedActivity): string {
  const { users, otherUsers, coverage } = logged;
  const start = `the log (${describeCoverage(coverage)}) has no request by ${JSON.stringify(username)}`;
  if (users.has(username)) return `${start} with an outcome; let the audit policy record the stage ResponseComplete`;
  const lastPart = username.toLowerCase().split(":").at(-1) || username;
  const alike = otherUsers.filter((name) => name.toLowerCase().includes(lastPart));
  const similar = [...new Set([closestWord(username, otherUsers) ?? [], alike].flat())];
  const others = otherUsers.length > 0 ? ` (it has ${firstFew(otherUsers, MAX_ITEMS_SHOWN)})` : "";
  const advice =
    similar.length > 0
      ? `; did you mean ${firstFew(similar, MAX_ITEMS_SHOWN)}?`
      : `${others}; check the name, and that the audit policy records this user at level Metadata or above.`;
  return [start + advice, ...logBasis(logged).gaps.map((gap) => `Note: ${gap}.`)].join(" ");
}

function neededLines({ roles, reviewed }: Answer): Line[] {
  const permissions = roles.flatMap((object) =>
    ((object as Role).rules ?? []).map((rule) => ({ namespace: object.metadata.namespace ?? "", rule })),
  );
  if (permissions.length === 0) return ["The requests that count need nothing beyond what every user has."];
  const title = "Needed, beyond what every user has (-o yaml gives the roles)";
  const reviews: Line = { text: `  Other servers checked by review: ${actionsText(reviewed.allowed)}`, style: "faint" };
  return [
    { text: title, style: "strong" },
    ...permissionLines(permissions),
    ...(reviewed.allowed.length > 0 ? [reviews] : []),
  ];
}

function unusedLines(model: AccessModel, { unused, undetermined = [] }: Answer): Line[] {
  if (!unused) return [];
  if (unused.length + undetermined.length === 0) return ["", "No grant went unused."];
  return [
    ...grantLines(model, "Granted and never used", unused),
    ...grantLines(model, UNDETERMINED_TITLE, undetermined),
  ];
}

function* grantLines(model: AccessModel, title: string, grants: readonly UnusedGrant[]): Iterable<Line> {
  if (grants.length > 0) yield* ["", { text: title, style: "strong" }];
  for (const grant of grants) {
    yield [`  ${grantText(grant)}  `, { text: originText(model.find(grant.role)?.origin), style: "faint" }];
    yield* unusedRuleLines(grant, "what is needed above");
  }
}
