// `kubevouch snapshot`: saves a cluster's inventory to a file that the questions can read.
import type { Command } from "commander";
import { addSourceOptions, loadOneCluster, type SourceFlags } from "../../questions/source-flags.ts";
import { parseText } from "../../shared/flag-values.ts";
import { writeOwnerOnlyFile } from "../../shared/private-file.ts";
import { printNote } from "../../shared/report.ts";
import { printText } from "../../shared/terminal.ts";

interface SnapshotFlags extends SourceFlags {
  readonly out: string;
}

const HELP = `
It holds roles, bindings, policies, and what connects pods to ServiceAccounts, nodes and Secrets. It never holds a
Secret's data or the last-applied annotation, nor arguments or environment values but Flux's and Argo CD's lockdown.

Example:
  kubevouch snapshot --context production --out production.json
  kubevouch who-can get secrets -n shop -f production.json`;

export function registerSnapshot(program: Command): void {
  addSourceOptions(program.command("snapshot"))
    .description("save what the questions need of a cluster, for -f to read")
    .requiredOption("--out <file>", "the file to write with mode 0600, or - for standard output", parseText)
    .addHelpText("after", HELP)
    .action(snapshot);
}

async function snapshot(flags: SnapshotFlags): Promise<void> {
  const inventory = await loadOneCluster(flags);
  const { formatSnapshot } = await import("../../../sources/inventory/snapshot.ts");
  const text = formatSnapshot(inventory);
  if (flags.out === "-") return printText(text);
  await writeOwnerOnlyFile(flags.out, text);
  printNote(`Saved ${inventory.items.length} objects to ${flags.out}.`);
}
