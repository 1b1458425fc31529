// Where the questions get their objects from.
import { type Command, InvalidArgumentError } from "commander";
import type { AccessModel } from "../analysis/access-model.ts";
import type { SourceProblem } from "../model/inventory.ts";
import { dnsLabel } from "../model/names.ts";
import { repeated } from "./flag-values.ts";
import { printNote } from "./report.ts";

export interface SourceFlags {
  readonly filename?: readonly string[];
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly defaultNamespace?: string;
}

const MOST_PROBLEMS_SHOWN = 20;

export function addSourceOptions(command: Command): Command {
  return command
    .option(
      "-f, --filename <path>",
      "manifests or a snapshot: a file, a folder, or - for standard input (repeatable)",
      repeated,
    )
    .option(
      "--default-namespace <name>",
      "the namespace of objects in files that name none",
      parseNamespace,
      "default",
    );
}

/** Prints the sources' problems on standard error, unless the command reports them itself. */
export async function loadAccessModel(flags: SourceFlags, { printsProblems = true } = {}): Promise<AccessModel> {
  const [{ loadInventory }, { AccessModel }] = await Promise.all([
    import("../sources/load.ts"),
    import("../analysis/access-model.ts"),
  ]);
  const inventory = await loadInventory({ paths: flags.filename ?? [], defaultNamespace: flags.defaultNamespace });
  if (printsProblems) printProblems(inventory.problems);
  return new AccessModel(inventory);
}

/** A refusal changes the answer, so none of those is left out. */
function printProblems(problems: readonly SourceProblem[]): void {
  const shown = problems.filter(({ problem }, index) => problem === "refused" || index < MOST_PROBLEMS_SHOWN);
  for (const { problem, file, line, kind, name, message } of shown) {
    const verdict = problem === "refused" ? " would be refused, and grants nothing" : "";
    printNote(`warning: ${file}:${line}: ${kind} ${JSON.stringify(name)}${verdict}: ${message}`);
  }
  if (shown.length < problems.length)
    printNote(
      `warning: ${problems.length - shown.length} more dropped fields or duplicates; "kubevouch lint" lists them`,
    );
}

function parseNamespace(text: string): string {
  const problem = dnsLabel(text);
  if (problem) throw new InvalidArgumentError(`A namespace's name ${problem}.`);
  return text;
}
