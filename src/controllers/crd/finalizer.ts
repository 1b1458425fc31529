// Deletes the objects of a deleted definition, and lets the definition go after the last of them.

import type { CrdIndex } from "../../crd/crd-index.ts";
import { removeLeftovers } from "../../crd/leftovers.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { hasReason } from "../../model/status.ts";
import { CLEANUP_FINALIZER, CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import type { ControllerContext } from "../controllers.ts";

const OBJECTS_AT_ONCE = 64;

export function definitionCleanup(context: ControllerContext, crds: CrdIndex): void {
  const { store } = context;
  const definitions = context.queue(async (id) => {
    const defined = crds.get(id);
    if (defined ? !awaitsCleanup(defined.definition) : isEmpty(context, id)) return;
    context.requireLease();
    if (!defined) return removeLeftovers(store, id);
    // A definition without kinds has no objects: those under a built-in resource's name are not its own.
    if (defined.kinds && !(await deleteObjects(context, id))) return;
    const { metadata } = defined.definition;
    const finalizers = metadata.finalizers?.filter((name) => name !== CLEANUP_FINALIZER);
    await context.client.update(CRDS, { ...defined.definition, metadata: { ...metadata, finalizers } });
  });
  store.follow(CRDS, ({ name, after }) => {
    if (!after || awaitsCleanup(after)) definitions.add(name);
  });
  store.followAll((change) => {
    const definition = crds.get(change.resource)?.definition;
    if (definition && awaitsCleanup(definition)) definitions.add(change.resource);
  });
}

function awaitsCleanup({ metadata }: CustomResourceDefinition): boolean {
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
