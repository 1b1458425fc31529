// Stands in for a live cluster of which the caller may list nothing.
import { identifyServer } from "../../../sources/cluster/identify.ts";
import { buildInventory } from "../../../sources/inventory/builder.ts";
import type { Inventory } from "../../../sources/inventory/inventory.ts";
import { KEPT_KINDS } from "../../../sources/inventory/kept-kinds.ts";
import { chosenContext } from "../../questions/source-cluster.ts";
import type { SourceFlags } from "../../questions/source-flags.ts";

/** The default roles of the cluster's version, with all that it holds as a blind spot. */
export async function unreadCluster(flags: SourceFlags): Promise<Inventory> {
  const { endpoint } = await chosenContext(flags);
  const unread = KEPT_KINDS.map(({ type }) => type.id);
  const base = { ...(await identifyServer(endpoint)), items: [], unread, blindSpots: [] };
  return buildInventory([], { base, kubeVersion: flags.kubeVersion });
}
