// The StorageObjectInUseProtection and PersistentVolumeClaimResize admission plug-ins.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/storage.
import type { Awaitable } from "../../base/async.ts";
import { toQuantity } from "../../model/resource-list.ts";
import { STORAGE_CLASSES } from "../../model/types/resource-policy.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolumeClaim,
  PV_PROTECTION,
  PVC_PROTECTION,
  storageClassOf,
} from "../../model/types/storage.ts";
import type { SharedReader } from "../../store/cluster.ts";
import { type AdmissionPlugin, type AdmissionRequest, newForbidden, whenLoaded } from "../plugin.ts";

const FINALIZERS = new Map<string, string>([
  [PERSISTENT_VOLUMES, PV_PROTECTION],
  [PERSISTENT_VOLUME_CLAIMS, PVC_PROTECTION],
]);

/** Gives new volumes and claims the finalizer that `controllers/volume-protection.ts` removes once they are unused. */
export function storageObjectInUseProtection(): AdmissionPlugin {
  return {
    mutate(request: AdmissionRequest): void {
      const finalizer = FINALIZERS.get(request.resource);
      const metadata = finalizer && request.operation === "CREATE" && request.object?.metadata;
      if (metadata && !metadata.finalizers?.includes(finalizer))
        metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
    },
  };
}

/** Lets a claim grow only if its class allows that. Validation has already required it to be bound. */
export function persistentVolumeClaimResize(objects: SharedReader): AdmissionPlugin {
  return {
    validate(request: AdmissionRequest): Awaitable<void> {
      const { resource, operation, subresource } = request;
      if (resource !== PERSISTENT_VOLUME_CLAIMS || operation !== "UPDATE" || subresource !== "") return;
      return whenLoaded(request, () => checkResize(request, objects));
    },
  };
}

function checkResize(request: AdmissionRequest, objects: SharedReader): void {
  const [claim, old] = [request.object as PersistentVolumeClaim, request.oldObject as PersistentVolumeClaim];
  if (requestedStorage(claim) <= requestedStorage(old)) return;
  const name = storageClassOf(claim);
  if (name === storageClassOf(old) && objects.get(STORAGE_CLASSES, "", name)?.allowVolumeExpansion) return;
  throw newForbidden(request, "a claim can be resized only if its StorageClass has allowVolumeExpansion");
}

function requestedStorage({ spec }: PersistentVolumeClaim): bigint {
  return toQuantity(spec?.resources?.requests?.storage ?? "0").billionths;
}
