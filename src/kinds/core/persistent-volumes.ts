// The strategies of PersistentVolumes and PVCs. A node may read a bound volume's Secrets, so its source is immutable.
// Upstream: k8s.io/kubernetes/pkg/registry/core/persistentvolume.

import type { JsonObject } from "../../base/json.ts";
import { equalJson, isJsonObject } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import { dnsLabel, dnsSubdomain } from "../../model/names.ts";
import type { KubeObject, StringMap } from "../../model/objects.ts";
import type { PersistentVolume, PersistentVolumeSpec } from "../../model/types/storage.ts";
import type { Strategy } from "../../registry/strategy.ts";
import {
  approximateQuantity,
  validateExactlyOne,
  validateImmutable,
  validateRequiredName,
  validateSetOnce,
  without,
} from "../checks.ts";
import { buildDefaulter } from "../defaults.ts";
import { PVC_SPEC, VOLUME_SOURCES } from "./pod/defaults.ts";
import { type PvcSpec, pvcSpec } from "./pod/pvc-spec.ts";

interface Volume extends PersistentVolume {
  spec?: PersistentVolumeSpec & { accessModes?: string[]; capacity?: StringMap };
}

interface Pvc extends KubeObject {
  spec?: PvcSpec;
  status?: { phase?: string; capacity?: StringMap };
}

const ACCESS_MODES = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];
/** Every other object in a volume's spec is a source. */
const NOT_SOURCES = ["capacity", "claimRef", "nodeAffinity"];
/** `nodeStageSecretRef` is left out, because upstream does not validate it. */
const CSI_SECRETS = [
  "nodePublishSecretRef",
  "nodeExpandSecretRef",
  "controllerPublishSecretRef",
  "controllerExpandSecretRef",
] as const;

export const pvStrategy: Strategy<Volume> = {
  defaults: buildDefaulter({
    spec: { ...VOLUME_SOURCES, ...PVC_SPEC, persistentVolumeReclaimPolicy: "Retain" },
    status: { phase: "Pending" },
  }),

  prepare(volume, old) {
    if (!old) volume.status = { phase: "Pending", lastPhaseTransitionTime: volume.metadata.creationTimestamp };
    else if (volume.status && volume.status.phase === old.status?.phase)
      volume.status.lastPhaseTransitionTime ??= old.status?.lastPhaseTransitionTime;
  },

  *validate(volume, old): Causes {
    const { spec = {} } = volume;
    yield* validateAccessModes(spec.accessModes);
    yield* validateStorage("spec.capacity", spec.capacity);
    yield* validateExactlyOne("spec", Object.keys(pickSources(spec)), "source");
    if (spec.csi) yield* validateCsi(spec.csi);
    if (old && !keepsSource(spec, old.spec ?? {}))
      yield forbiddenField("spec.persistentvolumesource", "a volume's source is immutable after creation");
    yield* validateImmutable(volume, old, "spec.volumeMode");
    yield* validateSetOnce(volume, old, "spec.nodeAffinity");
  },
};

export const pvcStrategy: Strategy<Pvc> = {
  defaults: buildDefaulter({
    spec: {
      ...PVC_SPEC,
    },
    status: { phase: "Pending" },
  }),

  prepare(pvc, old) {
    if (!old) pvc.status = { phase: "Pending" };
    if (pvc.spec) alignDataSources(pvc.spec, old?.spec);
  },

  *validate(pvc, old): Causes {
    yield* pvcSpec(pvc.spec ?? {}, "spec");
    if (!old) return;
    yield* validateSetOnce(pvc, old, "spec.volumeName", "spec.storageClassName");
    const bound = old.status?.phase === "Bound";
    if (!equalJson(immutablePart(pvc, bound), immutablePart(old, bound)))
      yield forbiddenField(
        "spec",
        "spec is immutable after creation, except a bound claim's storage request and volumeAttributesClassName",
      );
    if (
      requestedStorage(pvc) < requestedStorage(old) &&
      requestedStorage(pvc) <= approximateQuantity(old.status?.capacity?.storage)
    )
      yield forbiddenField("spec.resources.requests.storage", "can only be lowered to more than status.capacity");
  },
};

/** The older field has always ignored a source that is neither a claim nor a snapshot. Each field fills in the other. */
function alignDataSources(spec: PvcSpec, old: PvcSpec | undefined): void {
  const { apiGroup, kind } = spec.dataSource ?? {};
  const isKnown = ["/PersistentVolumeClaim", "snapshot.storage.k8s.io/VolumeSnapshot"].includes(
    `${apiGroup ?? ""}/${kind}`,
  );
  if (!isKnown && !spec.dataSourceRef && !old?.dataSource) delete spec.dataSource;
  // A source in another namespace is a feature that is off.
  if (spec.dataSourceRef?.namespace && !old?.dataSourceRef?.namespace) delete spec.dataSourceRef;
  const source = spec.dataSourceRef ?? spec.dataSource;
  if (!source) return;
  spec.dataSourceRef ??= { ...source };
  spec.dataSource ??= without(source, "namespace");
}

function pickSources(spec: PersistentVolumeSpec): JsonObject {
  return Object.fromEntries(
    Object.entries(spec).filter(([key, value]) => isJsonObject(value) && !NOT_SOURCES.includes(key)),
  );
}

/** Only `controllerExpandSecretRef`, which no node reads, may be added by an update. */
function keepsSource(spec: PersistentVolumeSpec, old: PersistentVolumeSpec): boolean {
  const late = spec.csi && !old.csi?.controllerExpandSecretRef;
  const compared = late ? { ...spec, csi: without(spec.csi, "controllerExpandSecretRef") } : spec;
  return equalJson(pickSources(compared), pickSources(old));
}

function* validateCsi(csi: NonNullable<PersistentVolumeSpec["csi"]>): Causes {
  yield* validateRequiredName("spec.csi.driver", csi.driver);
  yield* validateRequiredName("spec.csi.volumeHandle", csi.volumeHandle);
  for (const key of CSI_SECRETS) {
    if (!csi[key]) continue;
    yield* validateRequiredName(`spec.csi.${key}.name`, csi[key].name, dnsSubdomain);
    yield* validateRequiredName(`spec.csi.${key}.namespace`, csi[key].namespace, dnsLabel);
  }
}

function* validateAccessModes(modes: readonly string[] = []): Causes {
  if (modes.length === 0) yield required("spec.accessModes");
  for (const mode of modes)
    if (!ACCESS_MODES.includes(mode)) yield notSupported("spec.accessModes", mode, ACCESS_MODES);
}

function* validateStorage(field: string, { storage }: StringMap = {}): Causes {
  if (storage === undefined) yield required(`${field}[storage]`);
  else if (approximateQuantity(storage) <= 0) yield invalidValue(`${field}[storage]`, storage, "must be positive");
}

function requestedStorage({ spec }: Pvc): number {
  return approximateQuantity(spec?.resources?.requests?.storage);
}

function immutablePart(pvc: Pvc, bound: boolean): object {
  const { resources } = pvc.spec ?? {};
  return {
    ...without(pvc.spec, "volumeName", "storageClassName", ...(bound ? ["volumeAttributesClassName"] : [])),
    resources: {
      ...resources,
      requests: { ...resources?.requests, storage: bound ? undefined : requestedStorage(pvc) },
    },
  };
}
