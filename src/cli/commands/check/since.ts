// Loads the sources of `check --since` twice: as they are, and as they were at a git revision.
import type { RootPair } from "../../../analysis/diff/comparison.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { type Side, sideAt, withSidesSince } from "../../../sources/git/since.ts";
import { findWorkTree, realLocation } from "../../../sources/git/work-tree.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import type { Sources } from "../../../sources/load.ts";
import { NoObjectsError } from "../../../sources/manifests/manifests.ts";
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import { loadRoots, readsCluster, type SourceFlags, toSources } from "../../questions/source-flags.ts";
import { printNote } from "../../shared/report.ts";
import { withoutDormant, withoutOverridden } from "../diff/covered-gains.ts";
import { type LoadedSide, pairRoots } from "../diff/root-pairs.ts";

/** What lies under a path on each side. */
type Bases = Partial<Pick<RootPair, "before" | "after">>;

/**
 * Each path is laid over the ones before it. A live cluster, standard input and a path outside of git are read once, and
 * are the same on both sides. A root that is gone is left out.
 */
export async function loadSince(revision: string, flags: SourceFlags): Promise<RootPair[]> {
  const { filename: paths = [] } = flags;
  if (!paths.some(isInWorkTree))
    throw new UsageError("--since takes a file or folder of a git repository: give one with -f, such as -f .");
  if (flags.without && !readsCluster(flags))
    throw new UsageError("--without is for a live cluster: add --kubeconfig or --context, or leave it out");
  const usedOptions = new Set<string>();
  const sources = { ...toSources(flags), root: undefined, usedOptions };
  const [live] = readsCluster(flags) ? await loadRoots({ ...flags, filename: [], root: undefined }, usedOptions) : [];
  let bases: Bases = { before: live, after: live };
  for (const path of paths.slice(0, -1)) {
    const [only, other] = await loadPath(revision, path, sources, bases);
    if (other) throw new UsageError(`${path} describes several clusters; with --since, give it as the last -f`);
    bases = only ?? bases;
  }
  const pairs = await loadPath(revision, paths.at(-1) as string, sources, bases, flags.root);
  refuseIdleOptions(sources, usedOptions);
  const present = pairs.filter(({ change }) => change !== "removed");
  return present.length > 0 ? present : pairs;
}

async function loadPath(
  revision: string,
  path: string,
  sources: Sources,
  bases: Bases,
  root?: string,
): Promise<RootPair[]> {
  const over = (base: Inventory | undefined): Sources => ({ ...sources, base });
  const pair = async (old: Side, now: Side): Promise<RootPair[]> => {
    const before = await loadSide(old);
    // With objects on neither side, the path is a mistake.
    const after = before.isEmpty ? { side: now, roots: await now.load(), isEmpty: false } : await loadSide(now);
    return (await pairRoots(before, after, root)).map(withoutDormant).map(withoutOverridden);
  };
  if (path === "-" && bases.before !== bases.after)
    throw new UsageError("standard input can be read only once, and both sides need it; give -f - first");
  if (!isInWorkTree(path)) {
    const now = sideAt(path, over(bases.after));
    if (bases.before !== bases.after) return pair(sideAt(path, over(bases.before)), now);
    return (await now.load()).map((both) => ({ before: both, after: both }));
  }
  return withSidesSince(revision, path, over(bases.before), ({ before, after, notes }) => {
    for (const note of notes) printNote(`note: ${note}`);
    if (bases.before === bases.after) return pair(before, after);
    return withSidesSince(revision, path, over(bases.after), (sides) => pair(before, sides.after));
  });
}

async function loadSide(side: Side): Promise<LoadedSide> {
  try {
    return { side, roots: await side.load(), isEmpty: side.path === undefined };
  } catch (thrown) {
    if (!(thrown instanceof NoObjectsError)) throw thrown;
    return { side, roots: await side.loadEmpty(), isEmpty: true };
  }
}

function isInWorkTree(path: string): boolean {
  return path !== "-" && findWorkTree(realLocation(path)) !== undefined;
}
