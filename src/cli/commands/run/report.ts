// What `kubevouch run` reports after the child has exited. It goes to standard error, since the child owns standard
// output.
import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { UnusedGrant } from "../../../analysis/least-privilege/least-privilege.ts";
import { placedActionText } from "../../../analysis/shared/question.ts";
import { counted } from "../../../base/phrases.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { resourceAttributesFor } from "../../../model/attributes.ts";
import type { LearnedRoles } from "../../../testing/learn-roles.ts";
import type { RefusedRequest } from "../../../testing/types.ts";
import { grantText, manifestsText, unusedRuleLines } from "../../questions/role-output.ts";
import { printNote } from "../../shared/report.ts";
import type { ExitStatus } from "./child.ts";

interface RunReport {
  readonly username: string;
  readonly refusals: readonly RefusedRequest[];
  readonly unused: readonly UnusedGrant[];
}

const MAX_REFUSALS_SHOWN = 20;

const SUITE_ADVICE = [
  "envtest's own config is the administrator's. Give the manager, or the reconciler's client, a copy that acts as the identity:",
  "  managerConfig := rest.CopyConfig(cfg)",
  '  managerConfig.Impersonate.UserName = os.Getenv("KUBEVOUCH_AS")',
];

export function printNoRequest(username: string, hadSuite: boolean): void {
  printNote(`kubevouch: the command made no request as ${username}, so the run shows nothing`);
  const advice = hadSuite ? SUITE_ADVICE : ["Does it read KUBECONFIG, or start envtest? go test may need -count=1."];
  for (const line of advice) printNote(`  ${line}`);
}

export function printRunReport({ username, refusals, unused }: RunReport): void {
  printNote(`kubevouch: ${refusals.length > 0 ? "refused:" : "nothing was refused"}`);
  for (const refusal of refusals.slice(0, MAX_REFUSALS_SHOWN)) printRefusal(refusal, username);
  if (refusals.length > MAX_REFUSALS_SHOWN) printNote(`  and ${refusals.length - MAX_REFUSALS_SHOWN} more`);
  if (refusals.some(({ by, code }) => by === "admission" && code === 500))
    printNote("  Here, --no-webhooks switches admission webhooks off.");
  if (unused.length > 0) printNote(`kubevouch: granted to ${username} and never used:`);
  for (const grant of unused)
    for (const line of [`  ${grantText(grant)}`, ...unusedRuleLines(grant, "what was used")]) printNote(line);
}

function printRefusal({ request, username, by, count, explanation }: RefusedRequest, identity: string): void {
  const { verb, resource, path, ...rest } = request;
  const who = username && username !== identity ? `, to ${username}` : "";
  const what = placedActionText(path ? { verb, path } : resourceAttributesFor(verb, resource, rest));
  printNote(`  ${what}${who}, by ${by}${count > 1 ? `, ${count} times` : ""}`);
  for (const line of explanation.split("\n")) printNote(`    ${line}`);
}

/** Checks the --learn file before the run, so that a long run is not wasted. It does not change the file. */
export function requireWritable(file: string): void {
  if (file === "-") throw new UsageError("--learn needs a file, since standard output is the command's");
  wrapWriteError(file, () => {
    const found = statSync(file, { throwIfNoEntry: false });
    if (found?.isDirectory() || file.endsWith("/")) throw new Error("it is a folder");
    accessSync(found ? file : dirname(file), constants.W_OK);
  });
}

export function writeLearned(file: string, learned: LearnedRoles, exitStatus: ExitStatus): void {
  const failure = exitStatus === 0 ? [] : [`the command ended with ${exitStatus}, so the roles may be incomplete`];
  const warnings = [...failure, ...learned.warnings].map((text) => `warning: ${text}`);
  const title = "What one run needed, learned by kubevouch run. Review it before you apply it.";
  wrapWriteError(file, () => writeFileSync(file, manifestsText([title, ...warnings], learned.objects)));
  for (const warning of warnings) printNote(warning);
  const roles = learned.objects.filter(({ kind }) => kind?.endsWith("Role")).length;
  printNote(`kubevouch: wrote ${counted(roles, "role")} to ${file}`);
}

function wrapWriteError(file: string, step: () => void): void {
  try {
    step();
  } catch (thrown) {
    throw new UsageError(`--learn cannot write ${file}: ${messageOf(thrown)}`);
  }
}
