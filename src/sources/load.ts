import type { Inventory } from "../model/inventory.ts";
import { inventoryOf } from "./inventory-builder.ts";
import { readManifests } from "./manifests.ts";

export interface Sources {
  /** Files, folders, or "-" for standard input. */
  readonly paths: readonly string[];
  readonly defaultNamespace?: string;
}

export async function loadInventory({ paths, defaultNamespace }: Sources): Promise<Inventory> {
  return inventoryOf(await readManifests(paths), defaultNamespace);
}
