// Removes the protection finalizers of deleted claims and volumes, once nothing uses them.
// Upstream: k8s.io/kubernetes/pkg/controller/volume/pvcprotection and pvprotection.
import { nextSlice, sliceIsOver } from "../base/time-slices.ts";
import type { ResourceId } from "../model/objects.ts";
import { pvcNameOf } from "../model/pod-references.ts";
import { PODS, type Pod } from "../model/types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PV_PROTECTION, PVC_PROTECTION } from "../model/types/storage.ts";
import type { LocalClient } from "../registry/local-client.ts";
import type { SmallMetadata } from "../store/cluster.ts";
import type { Store } from "../store/store.ts";
import type { ControllerContext } from "./controllers.ts";

export function pvProtection({ store, client, queue }: ControllerContext): void {
  const volumes = queue(async (name, cause) => {
    const volume = store.get(PERSISTENT_VOLUMES, "", name);
    if (volume && isHeld(volume.metadata, PV_PROTECTION) && volume.status?.phase !== "Bound")
      await removeFinalizer(store, client.onBehalfOf(cause), PERSISTENT_VOLUMES, volume.metadata, PV_PROTECTION);
  });
  store.follow(PERSISTENT_VOLUMES, ({ name, afterMetadata }) => {
    if (isHeld(afterMetadata, PV_PROTECTION)) volumes.add(name);
  });
}

/** One pass over a namespace's pods serves all its deleted claims. */
export function pvcProtection({ store, client, queue }: ControllerContext): void {
  const heldIn = new Map<string, Map<string, SmallMetadata>>();
  const namespaces = queue(async (namespace, cause) => {
    const unused = new Map(heldIn.get(namespace));
    if (unused.size === 0) return;
    for (const pod of store.list(PODS, namespace)) {
      for (const name of claimsInUse(pod, unused)) unused.delete(name);
      if (unused.size === 0) return;
      if (sliceIsOver()) await nextSlice(cause);
    }
    // A webhook that refuses one claim's update must not hold up the others.
    const failures: unknown[] = [];
    for (const claim of unused.values()) {
      const removal = removeFinalizer(store, client.onBehalfOf(cause), PERSISTENT_VOLUME_CLAIMS, claim, PVC_PROTECTION);
      await removal.catch((thrown) => failures.push(thrown));
    }
    if (failures.length > 0) throw failures[0];
  });
  store.follow(PERSISTENT_VOLUME_CLAIMS, ({ namespace, name, afterMetadata }) => {
    const held = heldIn.get(namespace);
    if (isHeld(afterMetadata, PVC_PROTECTION)) {
      heldIn.set(namespace, (held ?? new Map<string, SmallMetadata>()).set(name, afterMetadata));
      namespaces.add(namespace);
    } else if (held?.delete(name) && held.size === 0) heldIn.delete(namespace);
  });
  store.follow(PODS, (change) => {
    const held = heldIn.get(change.namespace);
    if (held && claimsInUse(change.after, held).length < claimsInUse(change.before, held).length)
      namespaces.add(change.namespace);
  });
}

function isHeld(metadata: SmallMetadata | undefined, finalizer: string): metadata is SmallMetadata {
  return Boolean(metadata?.deletionTimestamp && metadata.finalizers?.includes(finalizer));
}

/** A pod without a node uses nothing. A pod that has shut down lets go of its own claims, as it may be waiting for them. */
function claimsInUse(pod: Pod | undefined, claims: ReadonlyMap<string, SmallMetadata>): string[] {
  if (!pod?.spec?.nodeName) return [];
  const { uid, deletionGracePeriodSeconds } = pod.metadata;
  return (pod.spec.volumes ?? []).flatMap((volume) => {
    const name = pvcNameOf(pod, volume) ?? "";
    const claim = claims.get(name);
    if (!claim || !volume.ephemeral) return claim ? name : [];
    const isOwn = claim.ownerReferences?.some((owner) => owner.controller && owner.uid === uid);
    return isOwn && deletionGracePeriodSeconds !== 0 ? name : [];
  });
}

/** Writes only over the version that was judged. A later one is queued by its own change. */
async function removeFinalizer(
  store: Store,
  client: LocalClient,
  resource: ResourceId,
  { namespace = "", name = "", resourceVersion, finalizers }: SmallMetadata,
  finalizer: string,
): Promise<void> {
  const object = store.get(resource, namespace, name);
  if (!object || object.metadata.resourceVersion !== resourceVersion) return;
  object.metadata.finalizers = finalizers?.filter((each) => each !== finalizer);
  await client.update(resource, object);
}
