// Deletes the custom resources of a deleted CRD, and then removes the CRD's finalizer.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/finalizer.

import type { CrdIndex } from "../../crd/crd-index.ts";
import { deleteOrphanedCustomResources } from "../../crd/storage.ts";
import type { ResourceId } from "../../model/objects.ts";
import { hasReason } from "../../model/status.ts";
import { CLEANUP_FINALIZER, CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import { forEachInBatches } from "../../store/batches.ts";
import { parseKey } from "../../store/encoding.ts";
import type { ControllerContext } from "../controllers.ts";
import { hasObjects } from "../namespace/contents.ts";

export function crdFinalizer(context: ControllerContext, crds: CrdIndex): void {
  const { store } = context;
  const crdQueue = context.queue(async (id, cause) => {
    const entry = crds.get(id);
    if (entry ? !awaitsCleanup(entry.crd) : !hasObjects(store, id)) return;
    context.requireLease();
    if (!entry) return deleteOrphanedCustomResources(store, id);
    // A CRD without kinds has no objects: those under a built-in resource's name are not its own.
    if (entry.kinds && !(await deleteObjects(context, id, cause))) return;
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
async function deleteObjects(context: ControllerContext, id: ResourceId, cause: string): Promise<boolean> {
  const { store } = context;
  const client = context.client.onBehalfOf(cause);
  await forEachInBatches(store, store.keysOf(id), cause, async ([key]) => {
    const { namespace, name } = parseKey(key);
    const metadata = store.getMetadata(id, namespace, name);
    if (!metadata || metadata.deletionTimestamp) return;
    await client.delete(id, { metadata }).catch((thrown) => {
      if (!hasReason(thrown, "NotFound")) throw thrown;
    });
  });
  return !hasObjects(store, id);
}
