// The flags and sources that preflight and least-privilege share.
import type { Command } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import type { Inventory } from "../../sources/inventory/inventory.ts";
import { refuseRepeatedStdin } from "../../sources/manifests/files.ts";
import { addOutputOption } from "../shared/report.ts";
import { addSubjectOptions } from "./question-flags.ts";
import { addSourceOptions, loadRoots, type SourceFlags } from "./source-flags.ts";

export function addRoleOptions(command: Command): void {
  addOutputOption(addSourceOptions(addSubjectOptions(command)), "yaml");
  // Unlike the other questions, these commands never fall back to kubectl's kubeconfig.
  const kubeconfig = command.options.find(({ long }) => long === "--kubeconfig");
  if (kubeconfig) kubeconfig.description = "read this live cluster, under any -f";
}

export function hasSourceFlags({ filename, kubeconfig, context }: SourceFlags): boolean {
  return [filename, kubeconfig, context].some((flag) => flag !== undefined);
}

/** Loads the sources that flags name, or else the default roles alone. It never reads a cluster that no flag names. */
export async function loadNamedRoots(
  flags: SourceFlags,
  otherInputs: readonly string[],
  usedOptions?: Set<string>,
): Promise<Inventory[]> {
  refuseRepeatedStdin([...(flags.filename ?? []), ...otherInputs]);
  if (flags.without && flags.kubeconfig === undefined && flags.context === undefined)
    throw new UsageError("--without is for a live cluster: add --kubeconfig or --context, or leave it out");
  if (hasSourceFlags(flags)) return loadRoots(flags, usedOptions);
  const { buildInventory } = await import("../../sources/inventory/builder.ts");
  return [buildInventory([], { kubeVersion: flags.kubeVersion })];
}
