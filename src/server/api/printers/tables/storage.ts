// The Table columns of volumes, PVCs, devices and ResourceClaims.
// Upstream: k8s.io/kubernetes/pkg/printers/internalversion/printers.go.
import { own } from "../../../../base/json.ts";
import type { KubeObject } from "../../../../model/objects.ts";
import {
  AGE,
  at,
  CREATED_AT,
  column,
  flag,
  integer,
  list,
  NAME,
  sizeAt,
  type Tables,
  text,
  texts,
  UNSET,
  wide,
} from "../cells.ts";

const ACCESS_MODES = { ReadWriteOnce: "RWO", ReadOnlyMany: "ROX", ReadWriteMany: "RWX", ReadWriteOncePod: "RWOP" };
const DEFAULT_CLASS = [
  "storageclass.kubernetes.io/is-default-class",
  "storageclass.beta.kubernetes.io/is-default-class",
];
const PHASE = column("Status", (object) =>
  object.metadata.deletionTimestamp ? "Terminating" : text(object, "status.phase") || "Pending",
);
const CLASSES = [
  column(
    "StorageClass",
    (object) =>
      own(object.metadata.annotations, "volume.beta.kubernetes.io/storage-class") ??
      text(object, "spec.storageClassName"),
  ),
  column("VolumeAttributesClass", "spec.volumeAttributesClassName", UNSET),
];
const VOLUME_MODE = wide(column("VolumeMode", "spec.volumeMode", "Filesystem"));

export const STORAGE_TABLES: Tables = {
  persistentvolumeclaims: [
    NAME,
    PHASE,
    column("Volume", "spec.volumeName"),
    column("Capacity", (pvc) => text(pvc, "spec.volumeName") && (text(pvc, "status.capacity.storage") || "0")),
    column("Access Modes", (pvc) => text(pvc, "spec.volumeName") && accessModes(pvc.status)),
    ...CLASSES,
    AGE,
    ...VOLUME_MODE,
  ],
  persistentvolumes: [
    NAME,
    column("Capacity", "spec.capacity.storage", "0"),
    column("Access Modes", ({ spec }) => accessModes(spec)),
    column("Reclaim Policy", "spec.persistentVolumeReclaimPolicy", "Retain"),
    PHASE,
    column("Claim", ({ spec }) =>
      at(spec, "claimRef") ? `${text(spec, "claimRef.namespace")}/${text(spec, "claimRef.name")}` : "",
    ),
    ...CLASSES,
    column("Reason", "status.reason"),
    AGE,
    ...VOLUME_MODE,
  ],
  "storageclasses.storage.k8s.io": [
    { ...NAME, cell: className },
    column("Provisioner", "provisioner"),
    column("ReclaimPolicy", "reclaimPolicy", "Delete"),
    column("VolumeBindingMode", "volumeBindingMode", "Immediate"),
    { ...flag("AllowVolumeExpansion", "allowVolumeExpansion"), type: "string" },
    AGE,
  ],
  "csidrivers.storage.k8s.io": [
    NAME,
    flag("AttachRequired", "spec.attachRequired", true),
    flag("PodInfoOnMount", "spec.podInfoOnMount"),
    flag("StorageCapacity", "spec.storageCapacity"),
    column("TokenRequests", (driver) =>
      at(driver, "spec.tokenRequests") ? texts(driver, "spec.tokenRequests", "audience").join(",") : UNSET,
    ),
    flag("RequiresRepublish", "spec.requiresRepublish"),
    column("Modes", (driver) => list(driver, "spec.volumeLifecycleModes").join(",") || "Persistent"),
    AGE,
  ],
  "csinodes.storage.k8s.io": [NAME, integer("Drivers", sizeAt("spec.drivers")), AGE],
  "csistoragecapacities.storage.k8s.io": [NAME, CREATED_AT],
  "volumeattachments.storage.k8s.io": [
    NAME,
    { ...column("Attacher", "spec.attacher"), format: "name" },
    column("PV", "spec.source.persistentVolumeName"),
    column("Node", "spec.nodeName"),
    flag("Attached", "status.attached"),
    AGE,
  ],
  "volumeattributesclasses.storage.k8s.io": [NAME, column("DriverName", "driverName"), AGE],
  "resourceclaims.resource.k8s.io": [NAME, column("State", resourceClaimState), AGE],
  "resourceslices.resource.k8s.io": [
    NAME,
    column("Node", "spec.nodeName"),
    column("Driver", "spec.driver"),
    column("Pool", "spec.pool.name"),
    AGE,
  ],
};

function accessModes(specOrStatus: unknown): string {
  const modes = list(specOrStatus, "accessModes");
  return Object.entries(ACCESS_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? [short] : []))
    .join(",");
}

function className({ metadata: { name = "", annotations } }: KubeObject): string {
  return `${name}${DEFAULT_CLASS.some((key) => own(annotations, key) === "true") ? " (default)" : ""}`;
}

function resourceClaimState(claim: KubeObject): string {
  const states = claim.metadata.deletionTimestamp ? ["deleted"] : [];
  if (at(claim, "status.allocation"))
    states.push(list(claim, "status.reservedFor").length > 0 ? "allocated,reserved" : "allocated");
  return states.join(",") || "pending";
}
