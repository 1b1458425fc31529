// Pairs the roots of two sides, so that each cluster is compared with itself and never with another.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { contentKey } from "../../../analysis/diff/blind-spot-changes.ts";
import type { RootPair } from "../../../analysis/diff/comparison.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Side } from "../../../sources/git/since.ts";
import { pathWithin, realLocation } from "../../../sources/git/work-tree.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { NoObjectsError } from "../../../sources/manifests/manifests.ts";
import { rootsCalled } from "../../../sources/repository/roots.ts";

export interface LoadedSide {
  readonly side: Side;
  readonly roots: readonly Inventory[];
  /** Whether its path holds no object. */
  readonly isEmpty: boolean;
}

type Roots = Map<string, Inventory>;

/**
 * A root that only one side has is compared with nothing. That holds for one whose folder is renamed too, since another
 * name may mean another cluster. `picked` leaves only the root of that name, or those that hold that folder.
 */
export async function pairRoots(old: LoadedSide, after: LoadedSide, picked?: string): Promise<RootPair[]> {
  const before = { ...old, roots: old.roots.map((root) => underNewName(root, old.roots, after.roots)) };
  const names = [...new Set([...before.roots, ...after.roots].flatMap(({ root }) => root ?? []))].sort();
  const chosen = picked === undefined ? names : namesCalled([...before.roots, ...after.roots], picked);
  if (picked !== undefined && chosen.length === 0) {
    const advice = names.length > 0 ? `pick one of ${names.join(", ")}` : "both sides have only one, so leave it out";
    throw new UsageError(`there is no root ${JSON.stringify(picked)}; ${advice}`);
  }
  if (names.length === 0) return [{ before: before.roots[0] as Inventory, after: after.roots[0] as Inventory }];
  const [olds, news] = [await rootsByName(before, names), await rootsByName(after, names)];
  const pairs: RootPair[] = [];
  for (const root of chosen) {
    const [old, now] = [olds.get(root), news.get(root)];
    const change = old && now ? undefined : now ? "new" : "removed";
    pairs.push({ root, change, before: old ?? (await emptyOf(before)), after: now ?? (await emptyOf(after)) });
  }
  return pairs;
}

function namesCalled(roots: readonly Inventory[], name: string): string[] {
  return [...new Set(rootsCalled(roots, ({ root }) => root, name).flatMap(({ root }) => root ?? []))].sort();
}

/** A root is named by its first folder, so `b/prod` becomes `a/prod` when an app is added, and is still that cluster. */
function underNewName(old: Inventory, olds: readonly Inventory[], news: readonly Inventory[]): Inventory {
  const isAlone = (roots: readonly Inventory[], name = "", holder = "") => String(namesCalled(roots, name)) === holder;
  const lacks = (roots: readonly Inventory[], name?: string) => roots.every(({ root }) => root !== name);
  if (old.root === undefined || !lacks(news, old.root)) return old;
  const heirs = news.filter(
    ({ root }) => root && lacks(olds, root) && (isAlone(news, old.root, root) || isAlone(olds, root, old.root)),
  );
  const isOnlyHeir =
    heirs.length === 1 && olds.every((other) => other === old || !isAlone(news, other.root, heirs[0]?.root));
  return isOnlyHeir ? { ...old, root: heirs[0]?.root } : old;
}

/**
 * A side that describes one cluster has no names. If it has none of the other side's root folders, as a snapshot or a
 * rendered file has not, it stands for each root. Otherwise a root is what the side holds without the other roots'
 * folders, so that a grant that is copied from staging to prod is not taken for one that prod had already.
 */
async function rootsByName({ side, roots, isEmpty }: LoadedSide, names: readonly string[]): Promise<Roots> {
  const [whole] = roots as [Inventory];
  if (isEmpty) return new Map();
  if (whole.root !== undefined) return new Map(roots.map((each) => [each.root ?? "", each]));
  const present = names.filter((name) => side.path !== "-" && existsSync(`${side.path}/${name}`));
  if (present.length === 0) return new Map(names.map((name) => [name, whole]));
  const parts: Roots = new Map();
  for (const name of present) {
    const others = present.filter((other) => pathWithin(other, name) === undefined);
    const part = others.length === 0 ? whole : await loadWithout(side, name, others);
    if (part) parts.set(name, part);
  }
  // What is wrong only with the folders together, such as an object that both have, stays a blind spot of each.
  const seen = new Set([...parts.values()].flatMap(({ blindSpots }) => blindSpots.map(contentKey)));
  const joint = whole.blindSpots.filter((spot) => !seen.has(contentKey(spot)));
  return new Map([...parts].map(([name, part]) => [name, { ...part, blindSpots: [...part.blindSpots, ...joint] }]));
}

/** Undefined if no object is left. */
async function loadWithout(side: Side, name: string, others: readonly string[]): Promise<Inventory | undefined> {
  const roots = await side.load(others.map((other) => globOfRoot(side, other))).catch((thrown) => {
    if (thrown instanceof NoObjectsError) return [];
    throw thrown;
  });
  const found = roots.find(({ root }) => root === undefined || root === name);
  if (found || roots.length === 0) return found;
  throw new UsageError(`cannot tell what belongs to the root ${name} in ${side.path}; compare that folder by itself`);
}

/** A glob has no escapes, and a wildcard in one root's name would leave out other roots too. */
function globOfRoot(side: Side, name: string): string {
  if (/[*?]/.test(name)) throw new UsageError(`the root ${name} cannot be told from the others; rename its folder`);
  return join(realLocation(side.path ?? ""), name);
}

async function emptyOf({ side }: LoadedSide): Promise<Inventory> {
  return (await side.loadEmpty())[0] as Inventory;
}
