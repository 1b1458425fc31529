// Loads the inventory that the questions are asked of, from manifests, a snapshot or a live cluster.
import type { ResourceId } from "../model/objects.ts";
import type { ClusterState, LiveCluster } from "./cluster/live-cluster.ts";
import { buildInventory } from "./inventory/builder.ts";
import type { Inventory, InventoryItem } from "./inventory/inventory.ts";
import { isKeptKind } from "./inventory/kept-kinds.ts";
import { isSnapshot, readSnapshot, SNAPSHOT } from "./inventory/snapshot.ts";
import { problemAt } from "./manifests/document.ts";
import { readManifests } from "./manifests/manifests.ts";
import type { Manifest } from "./manifests/objects.ts";

export interface Sources {
  /** Files, folders, or "-" for standard input. */
  readonly paths: readonly string[];
  /** Laid over what the paths hold. */
  readonly further?: readonly Manifest[];
  readonly defaultNamespace?: string;
  readonly cluster?: LiveCluster;
  /** What was loaded earlier, to lay the manifests over in place of a cluster. */
  readonly base?: readonly InventoryItem[];
}

export interface Loaded {
  readonly inventory: Inventory;
  /** What was left out when the cluster was read. Whoever answers from the inventory has to say so. */
  readonly unread: readonly ResourceId[];
}

/** The manifests, laid over the live cluster, else over the snapshot among them, else over the default roles. */
export async function loadInventory(sources: Sources): Promise<Loaded> {
  const { paths, further = [], defaultNamespace, cluster, base: given } = sources;
  const manifests = (await readManifests(paths, (kind) => kind === SNAPSHOT || isKeptKind(kind))).concat(further);
  const base = await loadBase(manifests.filter(isSnapshot), cluster, given);
  return { inventory: buildInventory(manifests, defaultNamespace, base?.items), unread: base?.unread ?? [] };
}

async function loadBase(
  snapshots: readonly Manifest[],
  cluster?: LiveCluster,
  given?: readonly InventoryItem[],
): Promise<ClusterState | undefined> {
  const [first, second] = snapshots;
  const surplus = cluster || given ? first : second;
  if (surplus) {
    const loaded = given ? "a common base" : `the snapshot ${first?.file}`;
    const other = cluster ? "a live cluster" : loaded;
    throw problemAt(surplus.file, surplus.line, `a snapshot is a whole cluster, and cannot be joined with ${other}`);
  }
  if (cluster) return (await import("./cluster/live-cluster.ts")).readCluster(cluster);
  if (given) return { items: given, unread: [] };
  return first && readSnapshot(first);
}
