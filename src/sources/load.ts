import type { Inventory } from "../model/inventory.ts";
import type { ResourceId } from "../model/objects.ts";
import { problemAt } from "./document.ts";
import { inventoryOf } from "./inventory-builder.ts";
import type { ClusterState, LiveCluster } from "./live-cluster.ts";
import { readManifests } from "./manifests.ts";
import type { Manifest } from "./objects.ts";
import { isSnapshot, readSnapshot } from "./snapshot.ts";

export interface Sources {
  /** Files, folders, or "-" for standard input. */
  readonly paths: readonly string[];
  readonly defaultNamespace?: string;
  readonly cluster?: LiveCluster;
}

export interface Loaded {
  readonly inventory: Inventory;
  /** What was left out when the cluster was read. Whoever answers from the inventory has to say so. */
  readonly unread: readonly ResourceId[];
}

/** The manifests, laid over the live cluster, else over the snapshot among them, else over the default roles. */
export async function loadInventory({ paths, defaultNamespace, cluster }: Sources): Promise<Loaded> {
  const manifests = await readManifests(paths);
  const base = await baseOf(manifests.filter(isSnapshot), cluster);
  return { inventory: inventoryOf(manifests, defaultNamespace, base?.items), unread: base?.unread ?? [] };
}

async function baseOf(snapshots: readonly Manifest[], cluster?: LiveCluster): Promise<ClusterState | undefined> {
  const [first, second] = snapshots;
  const surplus = cluster ? first : second;
  if (surplus) {
    const other = cluster ? "a live cluster" : `the snapshot ${first?.file}`;
    throw problemAt(surplus.file, surplus.line, `a snapshot is a whole cluster, and cannot be joined with ${other}`);
  }
  if (cluster) return (await import("./live-cluster.ts")).readCluster(cluster);
  return first && readSnapshot(first);
}
