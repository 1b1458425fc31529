// What the sources say of the cluster before the install.
import { type ResourceId, resourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { InventoryItem } from "../../sources/inventory/inventory.ts";
import type { AccessModel } from "../shared/access-model.ts";
import type { Destination } from "./objects.ts";

/** Only then does an object that the sources lack not exist. Files may tell of a part of a cluster. */
export function readsLiveCluster({ inventory }: AccessModel, resource: ResourceId = NAMESPACES): boolean {
  return (
    inventory.items.some((item) => item.resource === NAMESPACES && item.origin.from === "cluster") &&
    !inventory.unread.includes(resource) &&
    !inventory.blindSpots.some(({ type }) => type === "unread")
  );
}

export function findItem(model: AccessModel, target: Destination): InventoryItem | undefined {
  const item = model.find(target);
  return item?.resource === resourceId(target.group, target.resource) ? item : undefined;
}

export function isServed({ types }: AccessModel, { group, kind }: Destination): boolean {
  return types.some((type) => type.group === group && type.kind === kind);
}
