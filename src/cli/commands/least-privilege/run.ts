// Runs `kubevouch least-privilege`: reads a user's requests from audit logs, and prints the roles that they need.
import {
  type LeastPrivilege,
  leastPrivilege,
  type UnusedGrant,
  unusedGrants,
} from "../../../analysis/least-privilege/least-privilege.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { placedActionText } from "../../../analysis/shared/question.ts";
import { closestWord } from "../../../analysis/shared/spelling.ts";
import { distinct } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Role } from "../../../model/types/rbac.ts";
import { type Activity, readActivity } from "../../../sources/audit-log/activity.ts";
import { type AnswerForm, askEachRoot, printRoots, printRootWarnings, unionOf } from "../../shared/each-root.ts";
import { askedUser, type SubjectFlags } from "../../shared/question-flags.ts";
import { exitWith, type Line, originText } from "../../shared/report.ts";
import { hasSourceFlags, loadNamedRoots } from "../../shared/role-flags.ts";
import { grantText, permissionLines, printRoles, unusedRuleLines } from "../../shared/role-output.ts";
import { refuseIdleFlags, type SourceFlags, toModels } from "../../shared/source-flags.ts";

interface LeastPrivilegeFlags extends SourceFlags, SubjectFlags {
  readonly auditLog: readonly string[];
  readonly includeRefused?: boolean;
  readonly anyName?: boolean;
  readonly output: string;
}

const MAX_ITEMS_SHOWN = 5;

interface Answer {
  readonly requests: Activity["requests"];
  readonly roles: LeastPrivilege["objects"];
  /** Undefined without sources. */
  readonly unused?: readonly UnusedGrant[];
  readonly inexpressible: LeastPrivilege["inexpressible"];
  readonly warnings: readonly string[];
}

export async function runLeastPrivilege(flags: LeastPrivilegeFlags): Promise<void> {
  const { username, groups } = askedUser(flags);
  refuseIdleFlags(flags);
  const models = await toModels(await loadNamedRoots(flags, flags.auditLog));
  const activity = await readActivity(flags.auditLog, { ...flags, username });
  const { actions, requests } = activity;
  if (requests.allowed + requests.refused === 0) throw new UsageError(explainNoRequests(username, activity));
  const user = { username, groups: [...new Set([...groups, ...activity.groups])] };
  const roots = askEachRoot(models, (model): Answer => {
    const result = leastPrivilege(model, user, actions);
    const unused = hasSourceFlags(flags) ? unusedGrants(model, user, actions) : undefined;
    const warnings = [...result.warnings, ...omissionWarnings(result, activity, flags)];
    return { requests, roles: result.objects, unused, inexpressible: result.inexpressible, warnings };
  });
  const summary = `${username} made ${counted(requests.allowed, "allowed request")} and ${counted(requests.refused, "refused one")}`;
  const form: AnswerForm<Answer> = {
    lines: ({ model, answer: { roles, unused } }) => [
      ...(roots.length === 1 ? [summary, ""] : []),
      ...neededLines(roles),
      ...(unused ? unusedLines(model, unused) : []),
    ],
    summary: () => [summary],
    union: unite,
  };
  const { unused, warnings } = unionOf(roots, form);
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  if (flags.output === "yaml") printRoles(roots, ({ roles }) => roles, [`${summary}.`, ...warnings]);
  else printRoots(roots, flags.output, form);
  exitWith(!unused?.length);
}

function unite(answers: readonly Answer[]): Answer {
  return {
    ...(answers[0] as Answer),
    roles: distinct(answers.flatMap(({ roles }) => roles)),
    unused: distinct(answers.flatMap(({ unused = [] }) => unused)),
    inexpressible: distinct(answers.flatMap(({ inexpressible }) => inexpressible)),
    warnings: distinct(answers.flatMap(({ warnings }) => warnings)),
  };
}

function explainNoRequests(username: string, { requests, otherUsers }: Activity): string {
  const start = `the log has no request by ${JSON.stringify(username)}`;
  if (requests.unknown > 0) return `${start} with an outcome; let the audit policy record the stage ResponseComplete`;
  const lastPart = username.toLowerCase().split(":").at(-1) || username;
  const alike = otherUsers.filter((name) => name.toLowerCase().includes(lastPart));
  const similar = [...new Set([closestWord(username, otherUsers) ?? [], alike].flat())];
  if (similar.length > 0) return `${start}; did you mean ${firstFew(similar, MAX_ITEMS_SHOWN)}?`;
  const others = otherUsers.length > 0 ? ` (it has ${firstFew(otherUsers, MAX_ITEMS_SHOWN)})` : "";
  return `${start}${others}; check the name, and that the audit policy records this user at level Metadata or above`;
}

function* omissionWarnings(
  { inexpressible }: LeastPrivilege,
  { requests }: Activity,
  flags: LeastPrivilegeFlags,
): Iterable<string> {
  if (requests.refused > 0 && !flags.includeRefused)
    yield `left out: ${counted(requests.refused, "refused request")}; --include-refused allows those too`;
  if (requests.unknown > 0)
    yield `left out: ${counted(requests.unknown, "request")} with no outcome or no readable URL`;
  if (inexpressible.length > 0)
    yield `left out, because no rule allows just that: ${firstFew(inexpressible.map(placedActionText), MAX_ITEMS_SHOWN)}`;
}

function neededLines(objects: Answer["roles"]): Line[] {
  const permissions = objects.flatMap((object) =>
    ((object as Role).rules ?? []).map((rule) => ({ namespace: object.metadata.namespace ?? "", rule })),
  );
  if (permissions.length === 0) return ["The requests that count need nothing beyond what every user has."];
  const title = "Needed, beyond what every user has (-o yaml gives the roles)";
  return [{ text: title, style: "strong" }, ...permissionLines(permissions)];
}

function* unusedLines(model: AccessModel, unused: readonly UnusedGrant[]): Iterable<Line> {
  yield* ["", unused.length > 0 ? { text: "Granted and never used", style: "strong" } : "No grant went unused."];
  for (const grant of unused) {
    yield [`  ${grantText(grant)}  `, { text: originText(model.find(grant.role)?.origin), style: "faint" }];
    yield* unusedRuleLines(grant, "what is needed above");
  }
  if (unused.length === 0) return;
  const text = "  ! A log lacks what its policy omits, and the checks of bind, escalate, approve and sign.";
  yield { text, style: "caution" };
}
