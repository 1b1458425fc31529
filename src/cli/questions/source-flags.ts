// The flags that name a question's sources (files, a snapshot or a live cluster), and the loading of those sources.

import { type Command, InvalidArgumentError, Option } from "commander";
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { distinct } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import {
  DEFAULT_KUBE_VERSION,
  KNOWN_KUBE_VERSIONS,
  type KubeVersion,
  parseKubeVersion,
  versionStatus,
} from "../../model/kube-version.ts";
import { dnsLabel } from "../../model/names.ts";
import type { Inventory, SourceProblem } from "../../sources/inventory/inventory.ts";
import { onlyRoot } from "../../sources/inventory/inventory.ts";
import type { Sources } from "../../sources/load.ts";
import { commaList, parseText, repeated } from "../shared/flag-values.ts";
import { plainText, printNote } from "../shared/report.ts";
import { basisLine, blindSpotFinder, blindSpotLines, withCauses } from "./blind-spots.ts";
import type { ClusterFlags } from "./source-cluster.ts";

export interface SourceFlags extends ClusterFlags {
  readonly filename?: readonly string[];
  readonly defaultNamespace?: string;
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  readonly exclude?: readonly string[];
  readonly raw?: boolean;
  readonly allowRemote?: boolean;
  readonly root?: string;
  readonly kubeVersion?: KubeVersion;
  /** The file that the command will write. Loading refuses it if it is among the sources. */
  readonly out?: string;
}

interface LoadOptions {
  /** False for a command that reports the inventory's problems itself. */
  readonly printsProblems?: boolean;
}

const MAX_PROBLEMS_SHOWN = 20;

export function addSourceOptions(command: Command): Command {
  command
    .option(
      "-f, --filename <path>",
      "a file, a folder, a repository, an overlay, a chart, a snapshot, or - for standard input (repeatable)",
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
  return addRenderOptions(command)
    .option("--root <name>", "where the paths describe several clusters or overlays, take only this one", parseText)
    .option(
      "--kube-version <version>",
      `judge as this Kubernetes, ${KNOWN_KUBE_VERSIONS} (default: the cluster's or the snapshot's, else ${DEFAULT_KUBE_VERSION})`,
      parseVersionFlag,
    );
}

export function addRenderOptions(command: Command): Command {
  return command
    .option("--values <file>", "a values file for the Helm charts among the paths (repeatable)", repeated)
    .option("--set <key=value>", "a value for those charts, as for helm --set (repeatable)", repeated)
    .option("--exclude <glob>", "leave out the files and folders that match (repeatable)", repeated)
    .addOption(
      new Option("--raw", "read the files as they are, and run neither kustomize nor Helm").conflicts([
        "values",
        "set",
        "allowRemote",
      ]),
    )
    .option("--allow-remote", "let kustomize and Helm fetch remote bases and charts");
}

/** For a command whose exit code 0 is an all-clear that a gate relies on. */
export function addAcceptBlindSpots(command: Command): Command {
  return command.option("--accept-blind-spots", "do not exit 2 because of blind spots; they are still shown");
}

/** All that the flags say about files. It names no live cluster. */
export function toSources(flags: SourceFlags): Sources {
  const { filename = [], defaultNamespace, values, set, exclude, raw, allowRemote, root, kubeVersion } = flags;
  return { paths: filename, defaultNamespace, values, set, exclude, raw, allowRemote, root, kubeVersion };
}

/** A model for each root. Whoever calls it prints their blind spots, as `printRoots` does. */
export async function loadModels(flags: SourceFlags, options?: LoadOptions): Promise<AccessModel[]> {
  refuseIdleFlags(flags);
  return toModels(await loadRoots(flags), options);
}

/** Also prints the warnings of the sources. */
export async function toModels(inventories: readonly Inventory[], options?: LoadOptions): Promise<AccessModel[]> {
  printSourceWarnings(inventories, options);
  const { AccessModel } = await import("../../analysis/shared/access-model.ts");
  return inventories.map((inventory) => new AccessModel(inventory));
}

/** For a command whose standard output has no room for blind spots, so that they go to standard error. */
export async function loadOneCluster(flags: SourceFlags): Promise<Inventory> {
  refuseIdleFlags(flags);
  const inventory = await loadSources(flags);
  for (const line of [...blindSpotLines(withCauses(inventory)), basisLine(inventory)]) printNote(plainText(line));
  return inventory;
}

/** Refuses the flags that are about files, where there are none. */
export function refuseIdleFlags(flags: SourceFlags): void {
  const { filename, values, set, exclude, raw, allowRemote, root } = flags;
  const given = { values, set, exclude, raw, "allow-remote": allowRemote, root };
  const [idle] = Object.entries(given).find(([, value]) => value !== undefined) ?? [];
  if (idle && !filename) throw new UsageError(`--${idle} is for files: add -f PATH, or leave it out`);
}

async function loadSources(flags: SourceFlags, options?: LoadOptions): Promise<Inventory> {
  const loaded = onlyRoot(await loadRoots(flags));
  printSourceWarnings(loaded, options);
  return loaded;
}

/** Warns on standard error of objects that were refused or changed, unless a blind spot tells of that. */
export function printSourceWarnings(
  loaded: Inventory | readonly Inventory[],
  { printsProblems = true }: LoadOptions = {},
): void {
  if (!printsProblems) return;
  const untold = [loaded].flat().flatMap(({ problems, blindSpots }) => {
    const blindSpotOf = blindSpotFinder(blindSpots);
    return problems.filter((problem) => !blindSpotOf(problem));
  });
  printProblems(distinct(untold));
}

export function readsCluster({ filename = [], kubeconfig, context }: SourceFlags): boolean {
  return filename.length === 0 || kubeconfig !== undefined || context !== undefined;
}

/** An inventory for each root. It prints no warnings. Whoever gives `usedOptions` refuses the idle options itself. */
export async function loadRoots(flags: SourceFlags, usedOptions?: Set<string>): Promise<Inventory[]> {
  const sources = { ...toSources(flags), usedOptions };
  if (flags.out === undefined) return readRoots(sources, flags);
  const { sparingInputs } = await import("../shared/overwrite.ts");
  return sparingInputs("--out", flags.out, flags, (renderedFiles) => readRoots({ ...sources, renderedFiles }, flags));
}

async function readRoots(files: Sources, flags: SourceFlags): Promise<Inventory[]> {
  if (readsCluster(flags)) return (await import("./source-cluster.ts")).loadOverCluster(files, flags);
  if (flags.without)
    throw new UsageError("--without is for a live cluster: add --kubeconfig or --context, or leave it out");
  return (await import("../../sources/load.ts")).loadInventories(files);
}

/** A refused object changes the answer, so every refusal is printed. The other problems are capped. */
export function printProblems(problems: readonly SourceProblem[], limit = MAX_PROBLEMS_SHOWN): void {
  const shown = problems.filter(({ problem }, index) => problem === "refused" || index < limit);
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

/** A version whose rules are not known is taken too, and becomes a blind spot. */
function parseVersionFlag(text: string): KubeVersion {
  const version = parseKubeVersion(text);
  if (version === undefined) throw new InvalidArgumentError(`Give a version such as ${DEFAULT_KUBE_VERSION}.`);
  return version;
}
parseVersionFlag.choices = Array.from({ length: 100 }, (_, minor) => `1.${minor}`).filter(
  (version) => versionStatus(version) !== "unknown",
);
