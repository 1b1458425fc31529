// A path of a git work tree as two sides: as it was at a revision, and as it is now.
import { existsSync } from "node:fs";
import { UsageError } from "../../base/usage-error.ts";
import type { BlindSpot, Inventory } from "../inventory/inventory.ts";
import { loadInventories, type Sources } from "../load.ts";
import { withRevision } from "./revision.ts";

/** One side of a comparison. */
export interface Side {
  /** What is read. Undefined for a side that has nothing in it. */
  readonly path?: string;
  /** An inventory for each root. `exclude` has globs to leave out besides those of the sources. */
  load(exclude?: readonly string[]): Promise<Inventory[]>;
  /** The side as it is when its path holds no object. */
  loadEmpty(): Promise<Inventory[]>;
}

export interface SidesSince {
  readonly before: Side;
  readonly after: Side;
  /** What the user should know of how the sides were read. */
  readonly notes: readonly string[];
}

type Options = Omit<Sources, "paths">;

/** `finish` is applied to each inventory. */
export function sideAt(path: string | undefined, options: Options, finish = (loaded: Inventory) => loaded): Side {
  const { base, defaultNamespace, kubeVersion, exclude = [] } = options;
  const load = async (sources: Sources): Promise<Inventory[]> => (await loadInventories(sources)).map(finish);
  const loadEmpty = (): Promise<Inventory[]> => load({ paths: [], base, defaultNamespace, kubeVersion });
  if (path === undefined) return { load: loadEmpty, loadEmpty };
  return {
    path,
    load: (further = []) => load({ ...options, paths: [path], exclude: [...exclude, ...further] }),
    loadEmpty,
  };
}

/** The old side can be loaded until `use` ends. Each side takes its own version of a values file in the repository. */
export function withSidesSince<T>(
  name: string,
  path: string,
  options: Options,
  use: (sides: SidesSince) => Promise<T>,
): Promise<T> {
  return withRevision(name, path, async (revision) => {
    const notes: string[] = [];
    const locate = (each: string): { old?: string; now?: string } => {
      const [old, now] = [revision.locate(each), existsSync(each) ? each : undefined];
      if (now === undefined && (old === undefined || old === each))
        throw new UsageError(`cannot read ${each}: there is no such file or folder, now or at ${name}`);
      if (old === undefined) notes.push(`${each} is not in ${name}, so the old side is read without it`);
      if (now === undefined) notes.push(`${each} is deleted, so the new side is read without it`);
      return { old, now };
    };
    const [paths, values] = [locate(path), options.values?.map(locate)];
    const unread = await revision.unreadSubmodules(path);
    // A glob may be relative to the working folder, which the copy is not in.
    const exclude = options.exclude?.flatMap((glob) => [glob, revision.inCopy(glob) ?? glob]);
    const oldOptions = { ...options, exclude, values: values?.flatMap(({ old }) => old ?? []) };
    const before = sideAt(paths.old, oldOptions, (loaded) => withBlindSpots(revision.relabel(loaded), unread.before));
    const after = sideAt(paths.now, { ...options, values: values?.flatMap(({ now }) => now ?? []) }, (loaded) =>
      withBlindSpots(loaded, unread.after),
    );
    return use({ before, after, notes });
  });
}

function withBlindSpots(inventory: Inventory, further: readonly BlindSpot[]): Inventory {
  return { ...inventory, blindSpots: [...inventory.blindSpots, ...further] };
}
