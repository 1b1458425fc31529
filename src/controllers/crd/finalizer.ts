// Deletes the custom resources of a deleted CRD, and then removes the CRD's finalizer.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/finalizer.

import type { CrdIndex } from "../../crd/crd-index.ts";
import { deleteOrphanedCustomResources } from "../../crd/storage.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { hasReason } from "../../model/status.ts";
import { CLEANUP_FINALIZER, CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import type { ControllerContext } from "../controllers.ts";

const DELETE_BATCH_SIZE = 64;

export function crdFinalizer(context: ControllerContext, crds: CrdIndex): void {
  const { store } = context;
  const crdQueue = context.queue(async (id) => {
    const entry = crds.get(id);
    if (entry ? !awaitsCleanup(entry.crd) : isEmpty(context, id)) return;
    context.requireLease();
    if (!entry) return deleteOrphanedCustomResources(store, id);
    // A CRD without kinds has no objects: those under a built-in resource's name are not its own.
    if (entry.kinds && !(await deleteObjects(context, id))) return;
    const { metadata } = entry.crd;
    const finalizers = metadata.finalizers?.filter((name) => name !== CLEANUP_FINALIZER);
    await context.client.update(CRDS, { ...entry.crd, metadata: { ...metadata, finalizers } });
  });
  store.follow(CRDS, ({ name, after }) => {
    if (!after || awaitsCleanup(after)) crdQueue.add(name);
  });
  store.followAll((change) => {
    const crd = crds.get(change.resource)?.crd;
    if (crd && awaitsCleanup(crd)) crdQueue.add(change.resource);
  });
}

function awaitsCleanup({ metadata }: CustomResourceDefinition): boolean {
  return Boolean(metadata.deletionTimestamp && metadata.finalizers?.includes(CLEANUP_FINALIZER));
}

/** Resolves to true if no object is left. */
async function deleteObjects(context: ControllerContext, id: ResourceId): Promise<boolean> {
  const { store, client } = context;
  const remove = (object: KubeObject): Promise<void> =>
    client.delete(id, object).catch((thrown) => {
      if (!hasReason(thrown, "NotFound")) throw thrown;
    });
  const batch: KubeObject[] = [];
  for (const object of store.list(id)) {
    if (!object.metadata.deletionTimestamp) batch.push(object);
    if (batch.length === DELETE_BATCH_SIZE) await Promise.all(batch.splice(0).map(remove));
  }
  await Promise.all(batch.map(remove));
  return isEmpty(context, id);
}

function isEmpty({ store }: ControllerContext, id: ResourceId): boolean {
  return store.count({ resource: id, revision: store.revision }) === 0;
}
