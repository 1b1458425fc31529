// Prints every service account, ranked by the dangerous access that it never used, or the roles of them all.

import {
  byDanger,
  controllerAccounts,
  type RankedAccount,
  rankAccounts,
} from "../../../analysis/least-privilege/accounts.ts";
import { SEVERITIES, type UnusedRight } from "../../../analysis/least-privilege/danger.ts";
import { findUsage } from "../../../analysis/least-privilege/usage.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText, quotedList } from "../../../analysis/shared/rule-text.ts";
import { distinct } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { parseServiceAccountUsername, withImpliedGroups } from "../../../model/users.ts";
import type { WantedUsers } from "../../../sources/audit-log/activity.ts";
import type { LoggedActivity } from "../../../sources/audit-log/activity-types.ts";
import { describeCoverage } from "../../../sources/audit-log/coverage.ts";
import { type AnswerForm, askEachRoot, printRoots, printRootWarnings } from "../../questions/each-root.ts";
import { hasSourceFlags } from "../../questions/role-flags.ts";
import { printRoles } from "../../questions/role-output.ts";
import { exitWith, type Line } from "../../shared/report.ts";
import {
  buildRoles,
  coverageText,
  gapLines,
  type LeastPrivilegeFlags,
  type LogBasis,
  logBasis,
  MAX_ITEMS_SHOWN,
  requestsText,
  UNDETERMINED_TITLE,
  versionWarnings,
  warnOfGaps,
} from "./answer.ts";

interface Ranking {
  readonly accounts: readonly RankedAccount[];
  readonly warnings: readonly string[];
  readonly log: LogBasis;
}

export function wantedAccounts(models: readonly AccessModel[]): WantedUsers {
  const controllers = models.map(controllerAccounts);
  return {
    word: "system:serviceaccount:",
    has: (name) => !controllers.every((each) => each.has(name)) && parseServiceAccountUsername(name) !== undefined,
  };
}

export function answerForAccounts(
  models: readonly AccessModel[],
  logged: LoggedActivity,
  flags: LeastPrivilegeFlags,
): void {
  const log = logBasis(logged);
  // A log that leaves out service accounts would make every grant look unused.
  if (![...logged.users.values()].some(({ requests, reviews }) => requests.allowed + requests.refused + reviews.length))
    throw new UsageError(
      `the log (${describeCoverage(log)}) has no request with an outcome by a service account, apart from Kubernetes' own; check that the audit policy records them at level Metadata or above`,
    );
  warnOfGaps(log, flags.output);
  const actions = [...logged.users.values()].flatMap((activity) => activity.actions);
  const roots = askEachRoot(
    models,
    (model): Ranking => ({ accounts: rankAccounts(model, logged), warnings: versionWarnings(model, actions), log }),
  );
  if (flags.output === "yaml") printAllRoles(models, logged, flags);
  else {
    printRootWarnings(roots, ({ answer }) => answer.warnings);
    const form: AnswerForm<Ranking> = {
      lines: ({ answer }) => rankingLines(answer, roots.length === 1),
      summary: () => [coverageText(log)],
      union: unite,
    };
    printRoots(roots, flags.output, form);
  }
  exitWith(!hasSourceFlags(flags) || !roots.some(({ answer }) => answer.accounts.some(hasUnused)));
}

function hasUnused({ unused }: RankedAccount): boolean {
  return unused.length > 0;
}

/** An account whose grants differ between the roots is listed once for each form. */
function unite(answers: readonly Ranking[]): Ranking {
  return {
    ...(answers[0] as Ranking),
    accounts: distinct(answers.flatMap(({ accounts }) => accounts)).sort(byDanger),
    warnings: distinct(answers.flatMap(({ warnings }) => warnings)),
  };
}

function printAllRoles(models: readonly AccessModel[], logged: LoggedActivity, flags: LeastPrivilegeFlags): void {
  const log = logBasis(logged);
  const activities = [...logged.users].sort(([a], [b]) => (a < b ? -1 : 1));
  const roots = askEachRoot(models, (model) => {
    const all = activities.map(([username, activity]) => {
      const user = withImpliedGroups(username, []);
      const { objects, warnings } = buildRoles(
        model,
        user,
        { ...activity, ...findUsage(model, user, activity) },
        flags,
      );
      return { objects, warnings: warnings.map((warning) => `${username}: ${warning}`) };
    });
    return { roles: all.flatMap(({ objects }) => objects), warnings: all.flatMap(({ warnings }) => warnings) };
  });
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  const warnings = distinct(roots.flatMap(({ answer }) => answer.warnings));
  const head = [`The log shows ${counted(activities.length, "service account")}.`, `${coverageText(log)}.`];
  printRoles(roots, ({ roles }) => roles, [...head, ...warnings, ...log.gaps]);
}

function rankingLines({ accounts, log }: Ranking, withCoverage: boolean): Line[] {
  const shown = accounts.filter((each) => each.unused.length + each.undetermined.length + each.dangerous.length > 0);
  const total = counted(accounts.length, "service account");
  const hint: Line = { text: "--as ACCOUNT lists all that one never used, and -o yaml gives roles.", style: "faint" };
  return [
    `Grants that were never used: ${accounts.filter(hasUnused).length} of ${total}, not counting Kubernetes' own`,
    ...(withCoverage ? [coverageText(log)] : []),
    ...shown.flatMap((account, index) => ["", ...accountLines(account, index + 1)]),
    ...(shown.length > 0 ? ["", hint] : []),
    ...gapLines(log, shown.length > 0),
  ];
}

function* accountLines(account: RankedAccount, rank: number): Iterable<Line> {
  const { username, requests, reviewed, score, dangerous, unused, undetermined } = account;
  const counts = SEVERITIES.filter((each) => score[each] > 0).map((each) => `${score[each]} ${each}`);
  yield [{ text: `${rank}. ${username}`, style: "strong" }, `  ${counts.join(", ") || "nothing dangerous"}`];
  const isAbsent = requests.allowed + requests.refused + requests.unknown + reviewed.allowed.length === 0;
  const unknown = requests.unknown > 0 ? `, and ${requests.unknown} with no outcome or no readable URL` : "";
  yield { text: `   ${isAbsent ? "no request in the log" : requestsText(requests) + unknown}`, style: "faint" };
  for (const right of dangerous.slice(0, MAX_ITEMS_SHOWN)) yield `   ${right.severity.padEnd(8)}  ${rightText(right)}`;
  if (dangerous.length > MAX_ITEMS_SHOWN) yield `   and ${dangerous.length - MAX_ITEMS_SHOWN} more`;
  const bindingsText = (grants: typeof unused): string =>
    firstFew(
      grants.map(({ binding }) => objectText(binding)),
      MAX_ITEMS_SHOWN,
    );
  if (unused.length > 0) yield `   Never used, in whole or in part: ${bindingsText(unused)}`;
  if (undetermined.length > 0) yield `   ${UNDETERMINED_TITLE}: ${bindingsText(undetermined)}`;
}

function rightText({ verbs, resource, names, namespace, usedOnlyIn }: UnusedRight): string {
  const named = names ? ` named ${quotedList(names)}` : "";
  const used = usedOnlyIn ? `, used only in ${firstFew(usedOnlyIn, MAX_ITEMS_SHOWN)}` : "";
  return `${verbs.join(", ")} on ${resource}${named} ${namespace ? `in namespace ${namespace}` : "cluster-wide"}${used}`;
}
