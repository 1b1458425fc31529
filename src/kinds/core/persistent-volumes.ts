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

interface Volume extends PersistentVolume {
  spec?: PersistentVolumeSpec & { accessModes?: string[]; capacity?: StringMap };
}

interface Pvc extends KubeObject {
  spec?: {
    accessModes?: string[];
    resources?: { requests?: StringMap };
    dataSource?: JsonObject;
    dataSourceRef?: JsonObject;
  };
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
      dataSourceRef: ({ dataSource }) => copyDataSource(dataSource),
      dataSource: ({ dataSourceRef }) => copyDataSource(dataSourceRef),
    },
    status: { phase: "Pending" },
  }),

  prepare(pvc, old) {
    if (!old) pvc.status = { phase: "Pending" };
  },

  *validate(pvc, old): Causes {
    yield* validateAccessModes(pvc.spec?.accessModes);
    yield* validateStorage("spec.resources.requests", pvc.spec?.resources?.requests);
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

function copyDataSource(reference: unknown): object | undefined {
  return isJsonObject(reference) ? without(reference, "namespace") : undefined;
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
