// Runs `kubevouch diff`: loads the old and the new side over a common base, and prints what changed.
import { existsSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { mayHideGain } from "../../../analysis/diff/blind-spot-changes.ts";
import { type Comparison, compareRoots, type RootPair } from "../../../analysis/diff/comparison.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { type Side, sideAt, withSidesSince } from "../../../sources/git/since.ts";
import { pathWithin, realLocation } from "../../../sources/git/work-tree.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { onlyRoot } from "../../../sources/inventory/inventory.ts";
import { loadInventories, type Sources } from "../../../sources/load.ts";
import { refuseRepeatedStdin } from "../../../sources/manifests/files.ts";
import { NoObjectsError } from "../../../sources/manifests/manifests.ts";
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import { withCauses } from "../../questions/blind-spots.ts";
import { printSourceWarnings, type SourceFlags, toSources } from "../../questions/source-flags.ts";
import { printJson, printLines, printNote } from "../../shared/report.ts";
import { withCoveredGains, withoutDormant, withoutOverridden } from "./covered-gains.ts";
import { diffMarkdown } from "./markdown.ts";
import { type LoadedSide, pairRoots } from "./root-pairs.ts";
import { diffSarif } from "./sarif.ts";
import { diffLines } from "./text.ts";

interface DiffFlags extends SourceFlags {
  readonly output: "text" | "json" | "markdown" | "sarif";
  readonly since?: string;
  readonly acceptBlindSpots?: boolean;
}

type LoadedSides = readonly [before: LoadedSide, after: LoadedSide];

export async function runDiff(paths: readonly string[], flags: DiffFlags, toolVersion: string): Promise<void> {
  validatePaths(paths, flags);
  const [first, second] = paths as [string, string];
  // An option need have an effect on one side only, as where a chart is new.
  const usedOptions = new Set<string>();
  const sources = { ...toSources(flags), root: undefined, usedOptions };
  const base = await loadBase(sources, flags);
  const options = { ...sources, base };
  const pair = async ([before, after]: LoadedSides): Promise<RootPair[]> => {
    const isRootOfBase = base?.root !== undefined && [before, after].every(({ roots }) => roots.length === 1);
    const paired = await pairRoots(before, after, isRootOfBase ? undefined : flags.root);
    return paired.map(withoutDormant).map(withoutOverridden);
  };
  const pairs =
    flags.since === undefined
      ? await pair(await loadPaths(first, second, options))
      : await withSidesSince(flags.since, first, options, async ({ before, after, notes }) => {
          for (const note of notes) printNote(`note: ${note}`);
          return pair(await loadSince(before, after));
        });
  refuseIdleOptions(sources, usedOptions);
  printSourceWarnings([base ?? [], ...pairs.map(({ before, after }) => [before, after])].flat());
  const together = compareRoots(flags.output === "text" ? pairs.map(withRefusalCauses) : pairs);
  const comparison = withCoveredGains(together, pairs);
  if (comparison.gained.length > together.gained.length)
    printNote(
      "note: a folder gains what one beside it grants already. They may be two clusters, so it counts as a root",
    );
  // The exit code comes first, since a failed write overrides it.
  process.exitCode = exitCodeOf(comparison, flags);
  if (flags.output === "json") printJson(comparison);
  else if (flags.output === "sarif") printJson(diffSarif(comparison, toolVersion));
  else printLines(flags.output === "markdown" ? diffMarkdown(comparison) : diffLines(comparison));
  if (process.exitCode === 2)
    printNote("kubevouch: a blind spot is new or changed; review it, then give --accept-blind-spots to let it pass");
}

function withRefusalCauses({ before, after, ...pair }: RootPair): RootPair {
  const explained = (side: Inventory): Inventory => ({ ...side, blindSpots: withCauses(side) });
  return { ...pair, before: explained(before), after: explained(after) };
}

function exitCodeOf({ opened, gained, blindSpots }: Comparison, { acceptBlindSpots }: DiffFlags): number {
  if (opened.length + gained.length > 0) return 1;
  return blindSpots.some(mayHideGain) && !acceptBlindSpots ? 2 : 0;
}

function validatePaths(paths: readonly string[], { since, filename = [], values = [] }: DiffFlags): void {
  refuseRepeatedStdin([...paths, ...filename]);
  const pipe = values.find((file) => file === "-" || (existsSync(file) && statSync(file).isFIFO()));
  if (pipe !== undefined)
    throw new UsageError(`--values ${pipe} can be read only once, and both sides need it; give a file`);
  const [first = ""] = paths;
  if (since === undefined) {
    if (paths.length !== 2) throw new UsageError("give OLD and NEW, or --since REV and one path");
    if (first !== "-" && !isNullDevice(first) && !existsSync(first))
      throw new UsageError(
        `cannot read ${first}: there is no such file or folder; if all is new, give /dev/null as OLD`,
      );
    return;
  }
  if (paths.length !== 1 || first === "-") throw new UsageError("--since takes one file or folder of a git repository");
  const holds = (outer: string, inner: string): boolean =>
    pathWithin(realLocation(outer), realLocation(inner)) !== undefined;
  const overlapping = filename.find((path) => path !== "-" && (holds(path, first) || holds(first, path)));
  if (overlapping !== undefined)
    throw new UsageError(`-f ${overlapping} overlaps ${first}, and would put today's objects under the old side too`);
}

/** Read once, so that a cluster's own changes meanwhile are on neither side. No cluster is read unless it is named. */
async function loadBase(sources: Sources, flags: DiffFlags): Promise<Inventory | undefined> {
  const isLive = (flags.kubeconfig ?? flags.context) !== undefined;
  if (!isLive && flags.without) throw new UsageError("--without is for a live cluster: add --kubeconfig or --context");
  if (!isLive && flags.filename === undefined) return undefined;
  const roots = isLive
    ? await (await import("../../questions/source-cluster.ts")).loadOverCluster(sources, flags)
    : await loadInventories(sources);
  return roots.find(({ root }) => root === flags.root) ?? onlyRoot(roots);
}

/** An empty OLD can only overstate the gains. An empty NEW, as from a render that failed, would hide them all. */
async function loadPaths(oldPath: string, newPath: string, options: Sources): Promise<LoadedSides> {
  const sideOf = (path: string): Side => sideAt(isNullDevice(path) ? undefined : path, options);
  const before = await loadSide(sideOf(oldPath), noteEmptyOld);
  const after = await loadSide(sideOf(newPath), ({ message }) => {
    throw new UsageError(`${message}; if all is removed, give /dev/null as NEW`);
  });
  return [before, after];
}

/** Files of a work tree are no failed render, so they may be emptied. With neither side, the path is a mistake. */
async function loadSince(oldSide: Side, newSide: Side): Promise<LoadedSides> {
  const before = await loadSide(oldSide, noteEmptyOld);
  const after = await loadSide(newSide, async (thrown) => {
    const [empty] = await newSide.loadEmpty();
    if (before.isEmpty && empty?.blindSpots.length === 0) throw thrown;
    printNote("note: NEW holds no Kubernetes object, so all that OLD grants counts as lost");
  });
  return [before, after];
}

async function loadSide(side: Side, onEmpty: (thrown: NoObjectsError) => unknown): Promise<LoadedSide> {
  try {
    return { side, roots: await side.load(), isEmpty: side.path === undefined };
  } catch (thrown) {
    if (!(thrown instanceof NoObjectsError)) throw thrown;
    await onEmpty(thrown);
    return { side, roots: await side.loadEmpty(), isEmpty: true };
  }
}

function noteEmptyOld(): void {
  printNote("note: OLD holds no Kubernetes object, so all that NEW grants counts as gained");
}

function isNullDevice(path: string): boolean {
  return path === "/dev/null" || path === devNull;
}
