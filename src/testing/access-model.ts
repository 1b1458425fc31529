// Builds the questions' `AccessModel` from a running server's store.
import { AccessModel } from "../analysis/shared/access-model.ts";
import { isBuiltIn } from "../model/kinds.ts";
import type { Registry } from "../registry/request-context.ts";
import { type InventoryItem, inventoryOf } from "../sources/inventory/inventory.ts";
import { filterObject, KEPT_KINDS } from "../sources/inventory/kept-kinds.ts";

const LATEST = new WeakMap<Registry, { readonly revision: number; readonly model: AccessModel }>();

/** The server's state as it is now. Later writes leave the model as it is. */
export function currentAccessModel(registry: Registry): AccessModel {
  const { store, catalog } = registry;
  const latest = LATEST.get(registry);
  if (latest?.revision === store.revision) return latest.model;
  const items = KEPT_KINDS.flatMap((kind) =>
    Array.from(
      store.list(kind.type.id),
      (object): InventoryItem => ({
        resource: kind.type.id,
        object: filterObject(kind, object),
        origin: { from: "cluster" },
      }),
    ),
  );
  const model = new AccessModel(
    inventoryOf(
      items,
      catalog.types.filter(({ id }) => !isBuiltIn(id)),
    ),
    // It explains what this server decides, so it is as strict.
    { countStoredRules: false },
  );
  LATEST.set(registry, { revision: store.revision, model });
  return model;
}
