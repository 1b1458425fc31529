// The flags that name a question's sources (files, a snapshot or a live cluster), and the loading of those sources.
import { type Command, InvalidArgumentError } from "commander";
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { UsageError } from "../../base/usage-error.ts";
import { dnsLabel } from "../../model/names.ts";
import type { Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";
import { commaList, parseText, repeated } from "./flag-values.ts";
import { printNote } from "./report.ts";
import type { ClusterFlags } from "./source-cluster.ts";

export interface SourceFlags extends ClusterFlags {
  readonly filename?: readonly string[];
  readonly defaultNamespace?: string;
}

interface LoadOptions {
  /** False for a command that reports the inventory's problems itself. */
  readonly printsProblems?: boolean;
}

const MAX_PROBLEMS_SHOWN = 20;

export function addSourceOptions(command: Command): Command {
  return command
    .option(
      "-f, --filename <path>",
      "manifests or a snapshot: a file, a folder, or - for standard input (repeatable)",
      repeated,
    )
    .option(
      "--kubeconfig <file>",
      "read this live cluster, under any -f (default without -f: as for kubectl)",
      parseText,
    )
    .option("--context <name>", "read the live cluster of this context, under any -f", parseText)
    .option(
      "--without <resources>",
      "go on without reading these from the live cluster, such as secrets,pods",
      commaList,
    )
    .option(
      "--default-namespace <name>",
      "the namespace of objects in files that name none",
      parseNamespace,
      "default",
    );
}

export async function loadAccessModel(flags: SourceFlags, options?: LoadOptions): Promise<AccessModel> {
  const inventory = await loadSources(flags, options);
  const { AccessModel } = await import("../../analysis/shared/access-model.ts");
  return new AccessModel(inventory);
}

export async function loadSources(flags: SourceFlags, options?: LoadOptions): Promise<Inventory> {
  const loaded = await load(flags);
  printSourceWarnings(loaded, options);
  return loaded;
}

/** Warns on standard error of resources that were not read, and of objects that were refused or changed. */
export function printSourceWarnings(loaded: Inventory, { printsProblems = true }: LoadOptions = {}): void {
  if (loaded.unread.length > 0)
    printNote(
      `warning: the cluster's ${loaded.unread.join(", ")} were not read, so whatever depends on them is missing`,
    );
  if (printsProblems) printProblems(loaded.problems);
}

export function readsCluster({ filename = [], kubeconfig, context }: SourceFlags): boolean {
  return filename.length === 0 || kubeconfig !== undefined || context !== undefined;
}

async function load(flags: SourceFlags): Promise<Inventory> {
  const files = { paths: flags.filename ?? [], defaultNamespace: flags.defaultNamespace };
  if (readsCluster(flags))
    return (await (await import("./source-cluster.ts")).loadOverCluster(files, flags))[0] as Inventory;
  if (flags.without)
    throw new UsageError("--without is for a live cluster: add --kubeconfig or --context, or leave it out");
  return (await import("../../sources/load.ts")).loadInventory(files);
}

/** A refused object changes the answer, so every refusal is printed. The other problems are capped. */
function printProblems(problems: readonly SourceProblem[]): void {
  const shown = problems.filter(({ problem }, index) => problem === "refused" || index < MAX_PROBLEMS_SHOWN);
  for (const { problem, file, line, kind, name, message } of shown) {
    const verdict = problem === "refused" ? " would be refused, and grants nothing" : "";
    printNote(`warning: ${file}:${line}: ${kind} ${JSON.stringify(name)}${verdict}: ${message}`);
  }
  if (shown.length < problems.length)
    printNote(
      `warning: ${problems.length - shown.length} more dropped fields or duplicates; "kubevouch lint" lists them`,
    );
}

export function parseNamespace(text: string): string {
  const problem = dnsLabel(text);
  if (problem) throw new InvalidArgumentError(`A namespace's name ${problem}.`);
  return text;
}
