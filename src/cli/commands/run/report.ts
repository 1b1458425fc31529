// What `kubevouch run` tells after the command has ended. Standard output is the command's alone.
import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { UnusedGrant } from "../../../analysis/least-privilege/least-privilege.ts";
import { placedActionText } from "../../../analysis/shared/question.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { resourceAction } from "../../../model/attributes.ts";
import type { LearnedRoles } from "../../../testing/learn-roles.ts";
import type { RefusedRequest } from "../../../testing/types.ts";
import { printNote } from "../../shared/report.ts";
import { grantText, manifestsText, unusedRuleLines } from "../../shared/role-output.ts";
import { counted } from "../../shared/words.ts";
import type { Ending } from "./child.ts";

interface RunReport {
  readonly username: string;
  readonly refusals: readonly RefusedRequest[];
  readonly unused: readonly UnusedGrant[];
  /** Whether the identity was allowed any request. */
  readonly wasHeard: boolean;
}

const MOST_REFUSALS = 20;

export function printRunReport({ username, refusals, unused, wasHeard }: RunReport): void {
  if (!wasHeard && refusals.length === 0) printNote("warning: the command made no request; does it read KUBECONFIG?");
  printNote(`kubevouch: ${refusals.length > 0 ? "refused:" : "nothing was refused"}`);
  for (const refusal of refusals.slice(0, MOST_REFUSALS)) printRefusal(refusal);
  if (refusals.length > MOST_REFUSALS) printNote(`  and ${refusals.length - MOST_REFUSALS} more`);
  if (refusals.some(({ by, code }) => by === "admission" && code === 500))
    printNote("  Here, --no-webhooks switches admission webhooks off.");
  if (unused.length > 0) printNote(`kubevouch: granted to ${username} and never used:`);
  for (const grant of unused)
    for (const line of [`  ${grantText(grant)}`, ...unusedRuleLines(grant, "what was used")]) printNote(line);
}

function printRefusal({ request: { verb, resource, path, ...rest }, by, count, explanation }: RefusedRequest): void {
  const what = placedActionText(path ? { verb, path } : resourceAction(verb, resource, rest));
  printNote(`  ${what}, by ${by}${count > 1 ? `, ${count} times` : ""}`);
  for (const line of explanation.split("\n")) printNote(`    ${line}`);
}

/** Before the run, so that a long one is not in vain. The file stays as it is. */
export function requireWritable(file: string): void {
  if (file === "-") throw new UsageError("--learn needs a file, since standard output is the command's");
  writing(file, () => {
    const found = statSync(file, { throwIfNoEntry: false });
    if (found?.isDirectory() || file.endsWith("/")) throw new Error("it is a folder");
    accessSync(found ? file : dirname(file), constants.W_OK);
  });
}

export function writeLearned(file: string, learned: LearnedRoles, ending: Ending): void {
  const failure = ending === 0 ? [] : [`the command ended with ${ending}, so the roles may be incomplete`];
  const warnings = [...failure, ...learned.warnings].map((text) => `warning: ${text}`);
  const title = "What one run needed, learned by kubevouch run. Review it before you apply it.";
  writing(file, () => writeFileSync(file, manifestsText([title, ...warnings], learned.objects)));
  for (const warning of warnings) printNote(warning);
  const roles = learned.objects.filter(({ kind }) => kind?.endsWith("Role")).length;
  printNote(`kubevouch: wrote ${counted(roles, "role")} to ${file}`);
}

function writing(file: string, step: () => void): void {
  try {
    step();
  } catch (thrown) {
    throw new UsageError(`--learn cannot write ${file}: ${messageOf(thrown)}`);
  }
}
