// The fields that kubevouch acts on in the kinds through which a node gets storage and devices.
// Upstream: k8s.io/api/storage/v1.

import { type JsonObject, own } from "../../base/json.ts";
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";
import type { Condition, ObjectReference } from "./core.ts";
import type { SourceWithSecretRef } from "./pod.ts";

export interface SecretReference {
  namespace?: string;
  name?: string;
}

export interface PersistentVolumeSpec extends Partial<Record<SourceWithSecretRef, { secretRef?: SecretReference }>> {
  claimRef?: ObjectReference;
  hostPath?: { path?: string };
  local?: { path?: string };
  azureFile?: { secretName?: string; secretNamespace?: string };
  csi?: {
    driver?: string;
    volumeHandle?: string;
    nodePublishSecretRef?: SecretReference;
    nodeStageSecretRef?: SecretReference;
    nodeExpandSecretRef?: SecretReference;
    controllerPublishSecretRef?: SecretReference;
    controllerExpandSecretRef?: SecretReference;
  };
  persistentVolumeReclaimPolicy?: string;
  volumeMode?: string;
}

export interface PersistentVolume extends KubeObject {
  spec?: PersistentVolumeSpec;
  status?: { phase?: string; lastPhaseTransitionTime?: string | null };
}

export interface PersistentVolumeClaim extends KubeObject {
  spec?: {
    volumeName?: string;
    volumeMode?: string;
    storageClassName?: string;
    volumeAttributesClassName?: string;
    resources?: { requests?: StringMap };
  };
  status?: {
    phase?: string;
    accessModes?: string[];
    capacity?: StringMap;
    conditions?: Condition[];
    allocatedResources?: StringMap;
    allocatedResourceStatuses?: StringMap;
    currentVolumeAttributesClassName?: string;
    modifyVolumeStatus?: { targetVolumeAttributesClassName?: string };
  };
}

export interface VolumeAttachment extends KubeObject {
  spec?: { attacher?: string; nodeName?: string; source?: JsonObject };
  status?: { attached?: boolean };
}

export interface CsiDriver extends KubeObject {
  spec?: { tokenRequests?: { audience?: string; expirationSeconds?: number }[] };
}

export interface ResourceSlice extends KubeObject {
  spec?: { driver?: string; nodeName?: string; pool?: { name?: string } };
}

export const PERSISTENT_VOLUMES: ResourceId<PersistentVolume> = "persistentvolumes";
export const PERSISTENT_VOLUME_CLAIMS: ResourceId<PersistentVolumeClaim> = "persistentvolumeclaims";
export const VOLUME_ATTACHMENTS: ResourceId<VolumeAttachment> = "volumeattachments.storage.k8s.io";
export const CSI_DRIVERS: ResourceId<CsiDriver> = "csidrivers.storage.k8s.io";
export const CSI_NODES: ResourceId = "csinodes.storage.k8s.io";
export const RESOURCE_SLICES: ResourceId<ResourceSlice> = "resourceslices.resource.k8s.io";
export const RESOURCE_CLAIMS: ResourceId = "resourceclaims.resource.k8s.io";
export const LEASES: ResourceId = "leases.coordination.k8s.io";

export const NODE_LEASE_NAMESPACE = "kube-node-lease";

export const PV_PROTECTION = "kubernetes.io/pv-protection";
export const PVC_PROTECTION = "kubernetes.io/pvc-protection";
export const STORAGE_CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

/** The old annotation still goes before the field. "" is no class. */
export function storageClassOf({ metadata, spec }: PersistentVolumeClaim): string {
  return own(metadata.annotations, STORAGE_CLASS_ANNOTATION) ?? spec?.storageClassName ?? "";
}
