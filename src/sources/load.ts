// Loads the inventories that the questions are asked of, from a repository, a snapshot or a live cluster.
import { UsageError } from "../base/usage-error.ts";
import type { LiveCluster } from "./cluster/live-cluster.ts";
import { buildInventory } from "./inventory/builder.ts";
import type { ClusterState, Inventory } from "./inventory/inventory.ts";
import { isSnapshot, readSnapshot } from "./inventory/snapshot.ts";
import { problemAt } from "./manifests/document.ts";
import type { Manifest } from "./manifests/objects.ts";
import type { RenderOptions } from "./repository/renderer.ts";
import { type Root, readRoots, rootsCalled } from "./repository/roots.ts";

export interface Sources extends RenderOptions {
  /** Files, folders, or "-" for standard input. */
  readonly paths: readonly string[];
  /** Laid over what the paths hold. */
  readonly further?: readonly Manifest[];
  /** Picks one of several roots by its name. */
  readonly root?: string;
  readonly cluster?: LiveCluster;
  /** What was loaded earlier, to lay the manifests over in place of a cluster. */
  readonly base?: ClusterState;
}

/** For each root, its manifests laid over the live cluster, else over a snapshot among them, else over the default roles. */
export async function loadInventories(sources: Sources): Promise<Inventory[]> {
  const { paths, further = [], defaultNamespace, cluster } = sources;
  const live = cluster && (await (await import("./cluster/live-cluster.ts")).readCluster(cluster));
  const given = live ?? sources.base;
  const options = { ...sources, kubeVersion: sources.kubeVersion ?? given?.kubeVersion };
  const roots = await readRoots(paths, options, further);
  return pickRoots(roots, sources.root).map(({ name, folders, blindSpots, manifests }) => {
    const base = readBase(manifests.filter(isSnapshot), given, live ? "a live cluster" : "a common base");
    const inventory = buildInventory(manifests, {
      defaultNamespace,
      base,
      kubeVersion: sources.kubeVersion,
      root: name,
      blindSpots,
    });
    return { ...inventory, folders };
  });
}

function pickRoots(roots: readonly Root[], name: string | undefined): readonly Root[] {
  if (name === undefined) return roots;
  const picked = rootsCalled(roots, (root) => root.name, name);
  if (picked.length > 0) return picked;
  const names = roots.flatMap((root) => root.name ?? []);
  const advice = names.length > 0 ? `pick one of ${names.join(", ")}` : "the sources have only one, so leave it out";
  throw new UsageError(`there is no root ${JSON.stringify(name)}; ${advice}`);
}

function readBase(
  [first, second]: readonly Manifest[],
  given: ClusterState | undefined,
  givenAs: string,
): ClusterState | undefined {
  const surplus = given ? first : second;
  if (!surplus) return given ?? (first && readSnapshot(first));
  const other = given ? givenAs : `the snapshot ${first?.file}`;
  throw problemAt(surplus.file, surplus.line, `a snapshot is a whole cluster, and cannot be joined with ${other}`);
}
