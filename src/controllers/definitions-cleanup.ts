// Deletes the objects of a deleted definition, and lets the definition go after the last of them.
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { hasReason } from "../model/status.ts";
import { CLEANUP_FINALIZER, DEFINITIONS, type Definition } from "../model/types/definitions.ts";
import { removeLeftovers } from "../registry/custom/leftovers.ts";
import type { ControllerContext } from "./controllers.ts";

const OBJECTS_AT_ONCE = 64;

export function definitionCleanup(context: ControllerContext): void {
  const { store, catalog } = context;
  const definitions = context.queue(async (id) => {
    const defined = catalog.definitions.get(id);
    if (defined ? !awaitsCleanup(defined.definition) : isEmpty(context, id)) return;
    context.requireLease();
    if (!defined) return removeLeftovers(store, id);
    // A definition without kinds has no objects: those under a built-in resource's name are not its own.
    if (defined.kinds && !(await deleteObjects(context, id))) return;
    const { metadata } = defined.definition;
    const finalizers = metadata.finalizers?.filter((name) => name !== CLEANUP_FINALIZER);
    await context.client.update(DEFINITIONS, { ...defined.definition, metadata: { ...metadata, finalizers } });
  });
  store.follow(DEFINITIONS, ({ name, after }) => {
    if (!after || awaitsCleanup(after)) definitions.add(name);
  });
  store.followAll((change) => {
    const definition = catalog.definitions.get(change.resource)?.definition;
    if (definition && awaitsCleanup(definition)) definitions.add(change.resource);
  });
}

function awaitsCleanup({ metadata }: Definition): boolean {
  return Boolean(metadata.deletionTimestamp && metadata.finalizers?.includes(CLEANUP_FINALIZER));
}

/** Whether none is left. */
async function deleteObjects(context: ControllerContext, id: ResourceId): Promise<boolean> {
  const { store, client } = context;
  const remove = (object: KubeObject): Promise<void> =>
    client.delete(id, object).catch((thrown) => {
      if (!hasReason(thrown, "NotFound")) throw thrown;
    });
  const batch: KubeObject[] = [];
  for (const object of store.list(id)) {
    if (!object.metadata.deletionTimestamp) batch.push(object);
    if (batch.length === OBJECTS_AT_ONCE) await Promise.all(batch.splice(0).map(remove));
  }
  await Promise.all(batch.map(remove));
  return isEmpty(context, id);
}

function isEmpty({ store }: ControllerContext, id: ResourceId): boolean {
  return store.count({ resource: id, revision: store.revision }) === 0;
}
