// What the sources say of the cluster before the install.
import { type ResourceId, resourceId } from "../../model/objects.ts";
import { NAMESPACES, SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import type { InventoryItem } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "../shared/access-model.ts";
import type { Destination } from "./objects.ts";

/** Only then does an object that the sources lack not exist. Files may tell of a part of a cluster. */
export function readsLiveCluster(
  { inventory }: Pick<AccessModel, "inventory">,
  resource: ResourceId = NAMESPACES,
): boolean {
  return (
    inventory.items.some((item) => item.resource === NAMESPACES && item.origin.from === "cluster") &&
    !inventory.unread.includes(resource) &&
    !inventory.blindSpots.some(({ type }) => type === "unread")
  );
}

/** Those besides the system's in which the sources have an object. The sources stand for the cluster, so these exist. */
export function namespacesInUse({ inventory }: AccessModel): Set<string> {
  const objects = [...inventory.items.map(({ object }) => object), ...(inventory.policyContext?.parameters ?? [])];
  const names = objects.flatMap(({ metadata }) => metadata.namespace || []);
  return new Set(names.filter((name) => !SYSTEM_NAMESPACES.includes(name)));
}

export function findItem(model: AccessModel, target: Destination): InventoryItem | undefined {
  const item = model.find(target);
  return item?.resource === resourceId(target.group, target.resource) ? item : undefined;
}

export function isServed({ types }: AccessModel, { group, kind }: Destination): boolean {
  return types.some((type) => type.group === group && type.kind === kind);
}
