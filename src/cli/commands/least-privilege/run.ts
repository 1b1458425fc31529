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
import { counted, firstFew } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Role } from "../../../model/types/rbac.ts";
import { type Activity, readActivity } from "../../../sources/audit-log/activity.ts";
import { askedUser, type SubjectFlags } from "../../shared/question-flags.ts";
import { exitWith, type Line, originText, printJson, printLines, printNote } from "../../shared/report.ts";
import { hasSourceFlags, loadNamedSources } from "../../shared/role-flags.ts";
import { grantText, permissionLines, printManifests, unusedRuleLines } from "../../shared/role-output.ts";
import type { SourceFlags } from "../../shared/source-flags.ts";

interface LeastPrivilegeFlags extends SourceFlags, SubjectFlags {
  readonly auditLog: readonly string[];
  readonly includeRefused?: boolean;
  readonly anyName?: boolean;
  readonly output: string;
}

const MAX_ITEMS_SHOWN = 5;

export async function runLeastPrivilege(flags: LeastPrivilegeFlags): Promise<void> {
  const { username, groups } = askedUser(flags);
  const model = await loadNamedSources(flags, flags.auditLog);
  const activity = await readActivity(flags.auditLog, { ...flags, username });
  const { actions, requests } = activity;
  if (requests.allowed + requests.refused === 0) throw new UsageError(explainNoRequests(username, activity));
  const user = { username, groups: [...new Set([...groups, ...activity.groups])] };
  const result = leastPrivilege(model, user, actions);
  const unused = hasSourceFlags(flags) ? unusedGrants(model, user, actions) : undefined;
  const warnings = [...result.warnings, ...omissionWarnings(result, activity, flags)];
  const summary = `${username} made ${counted(requests.allowed, "allowed request")} and ${counted(requests.refused, "refused one")}`;
  for (const warning of warnings) printNote(`warning: ${warning}`);
  if (flags.output === "json")
    printJson({ requests, roles: result.objects, unused, inexpressible: result.inexpressible, warnings });
  else if (flags.output === "yaml") printManifests([`${summary}.`, ...warnings], result.objects);
  else printLines([summary, "", ...neededLines(result), ...(unused ? unusedLines(model, unused) : [])]);
  exitWith(!unused?.length);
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

function neededLines({ objects }: LeastPrivilege): Line[] {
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
