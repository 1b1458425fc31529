// Pairs the roots of two sides, so that each cluster is compared with itself and never with another.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { RootPair } from "../../../analysis/diff/comparison.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Side } from "../../../sources/git/since.ts";
import { pathWithin, realLocation } from "../../../sources/git/work-tree.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { NoObjectsError } from "../../../sources/manifests/manifests.ts";

export interface LoadedSide {
  readonly side: Side;
  readonly roots: readonly Inventory[];
  /** Whether its path holds no object. */
  readonly isEmpty: boolean;
}

/**
 * A root that only one side has is compared with nothing. That holds for a renamed one too, since another name may
 * mean another cluster. `picked` leaves only the root of that name.
 */
export async function pairRoots(before: LoadedSide, after: LoadedSide, picked?: string): Promise<RootPair[]> {
  const names = [...new Set([...before.roots, ...after.roots].flatMap(({ root }) => root ?? []))].sort();
  if (picked !== undefined && !names.includes(picked)) {
    const advice = names.length > 0 ? `pick one of ${names.join(", ")}` : "both sides have only one, so leave it out";
    throw new UsageError(`there is no root ${JSON.stringify(picked)}; ${advice}`);
  }
  if (names.length === 0) return [{ before: before.roots[0] as Inventory, after: after.roots[0] as Inventory }];
  const pairs: RootPair[] = [];
  for (const root of picked === undefined ? names : [picked]) {
    const [old, now] = [await findRoot(before, root, names), await findRoot(after, root, names)];
    const change = old && now ? undefined : now ? "new" : "removed";
    pairs.push({ root, change, before: old ?? (await emptyOf(before)), after: now ?? (await emptyOf(after)) });
  }
  return pairs;
}

/**
 * A side that describes one cluster has no names. If it has none of the other side's root folders, as a snapshot or a
 * rendered file has not, it stands for each root. Otherwise a root is what the side holds without the other roots'
 * folders, so that a grant that is copied from staging to prod is not taken for one that prod had already.
 */
async function findRoot(loaded: LoadedSide, name: string, names: readonly string[]): Promise<Inventory | undefined> {
  const { side, roots, isEmpty } = loaded;
  if (isEmpty) return undefined;
  if (roots[0]?.root !== undefined) return roots.find(({ root }) => root === name);
  const present = names.filter((each) => side.path !== "-" && existsSync(`${side.path}/${each}/`));
  if (present.length === 0) return roots[0];
  if (!present.includes(name)) return undefined;
  const others = present.filter((other) => pathWithin(other, name) === undefined);
  if (others.length === 0) return roots[0];
  try {
    const narrowed = await side.load(others.map((other) => globOfRoot(side, other)));
    return narrowed.find(({ root }) => root === undefined || root === name);
  } catch (thrown) {
    if (thrown instanceof NoObjectsError) return undefined;
    throw thrown;
  }
}

/** A glob has no escapes, and a wildcard in one root's name would leave out other roots too. */
function globOfRoot(side: Side, name: string): string {
  if (/[*?]/.test(name)) throw new UsageError(`the root ${name} cannot be told from the others; rename its folder`);
  return join(realLocation(side.path ?? ""), name);
}

async function emptyOf({ side }: LoadedSide): Promise<Inventory> {
  return (await side.loadEmpty())[0] as Inventory;
}
