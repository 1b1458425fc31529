// Volumes and their claims. A node reaches a bound volume's Secrets, so its source is fixed.

import type { JsonObject } from "../../base/json.ts";
import { equalJson, isJsonObject } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import { dnsLabel, dnsSubdomain } from "../../model/names.ts";
import type { KubeObject, StringMap } from "../../model/objects.ts";
import type { PersistentVolume, PersistentVolumeSpec } from "../../model/types/storage.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { amountOf } from "../amount.ts";
import { exactlyOne, fixedCauses, requiredName, setOnceCauses, without } from "../checks.ts";
import { filler } from "../defaults.ts";
import { CLAIM_SPEC, VOLUME_SOURCES } from "./pod/defaults.ts";

interface Volume extends PersistentVolume {
  spec?: PersistentVolumeSpec & { accessModes?: string[]; capacity?: StringMap };
}

interface Claim extends KubeObject {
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
/** Upstream takes any `nodeStageSecretRef`. */
const CSI_SECRETS = [
  "nodePublishSecretRef",
  "nodeExpandSecretRef",
  "controllerPublishSecretRef",
  "controllerExpandSecretRef",
] as const;

export const pvStrategy: Strategy<Volume> = {
  defaults: filler({
    spec: { ...VOLUME_SOURCES, ...CLAIM_SPEC, persistentVolumeReclaimPolicy: "Retain" },
    status: { phase: "Pending" },
  }),

  prepare(volume, old) {
    if (!old) volume.status = { phase: "Pending", lastPhaseTransitionTime: volume.metadata.creationTimestamp };
    else if (volume.status && volume.status.phase === old.status?.phase)
      volume.status.lastPhaseTransitionTime ??= old.status?.lastPhaseTransitionTime;
  },

  *validate(volume, old): Causes {
    const { spec = {} } = volume;
    yield* accessModeCauses(spec.accessModes);
    yield* storageCauses("spec.capacity", spec.capacity);
    yield* exactlyOne("spec", Object.keys(sourcesOf(spec)), "source");
    if (spec.csi) yield* csiCauses(spec.csi);
    if (old && !keepsSource(spec, old.spec ?? {}))
      yield forbiddenField("spec.persistentvolumesource", "a volume's source is immutable after creation");
    yield* fixedCauses(volume, old, "spec.volumeMode");
    yield* setOnceCauses(volume, old, "spec.nodeAffinity");
  },
};

export const pvcStrategy: Strategy<Claim> = {
  defaults: filler({
    spec: {
      ...CLAIM_SPEC,
      dataSourceRef: ({ dataSource }) => copyOf(dataSource),
      dataSource: ({ dataSourceRef }) => copyOf(dataSourceRef),
    },
    status: { phase: "Pending" },
  }),

  prepare(claim, old) {
    if (!old) claim.status = { phase: "Pending" };
  },

  *validate(claim, old): Causes {
    yield* accessModeCauses(claim.spec?.accessModes);
    yield* storageCauses("spec.resources.requests", claim.spec?.resources?.requests);
    if (!old) return;
    yield* setOnceCauses(claim, old, "spec.volumeName", "spec.storageClassName");
    const bound = old.status?.phase === "Bound";
    if (!equalJson(fixedPart(claim, bound), fixedPart(old, bound)))
      yield forbiddenField(
        "spec",
        "spec is immutable after creation, except a bound claim's storage request and volumeAttributesClassName",
      );
    if (requested(claim) < requested(old) && requested(claim) <= amountOf(old.status?.capacity?.storage))
      yield forbiddenField("spec.resources.requests.storage", "can only be lowered to more than status.capacity");
  },
};

function copyOf(reference: unknown): object | undefined {
  return isJsonObject(reference) ? without(reference, "namespace") : undefined;
}

function sourcesOf(spec: PersistentVolumeSpec): JsonObject {
  return Object.fromEntries(
    Object.entries(spec).filter(([key, value]) => isJsonObject(value) && !NOT_SOURCES.includes(key)),
  );
}

/** The Secret for expansion, which no node reads, can be given late. */
function keepsSource(spec: PersistentVolumeSpec, old: PersistentVolumeSpec): boolean {
  const late = spec.csi && !old.csi?.controllerExpandSecretRef;
  const compared = late ? { ...spec, csi: without(spec.csi, "controllerExpandSecretRef") } : spec;
  return equalJson(sourcesOf(compared), sourcesOf(old));
}

function* csiCauses(csi: NonNullable<PersistentVolumeSpec["csi"]>): Causes {
  yield* requiredName("spec.csi.driver", csi.driver);
  yield* requiredName("spec.csi.volumeHandle", csi.volumeHandle);
  for (const key of CSI_SECRETS) {
    if (!csi[key]) continue;
    yield* requiredName(`spec.csi.${key}.name`, csi[key].name, dnsSubdomain);
    yield* requiredName(`spec.csi.${key}.namespace`, csi[key].namespace, dnsLabel);
  }
}

function* accessModeCauses(modes: readonly string[] = []): Causes {
  if (modes.length === 0) yield required("spec.accessModes");
  for (const mode of modes)
    if (!ACCESS_MODES.includes(mode)) yield notSupported("spec.accessModes", mode, ACCESS_MODES);
}

function* storageCauses(field: string, { storage }: StringMap = {}): Causes {
  if (storage === undefined) yield required(`${field}[storage]`);
  else if (amountOf(storage) <= 0) yield invalidValue(`${field}[storage]`, storage, "must be positive");
}

function requested({ spec }: Claim): number {
  return amountOf(spec?.resources?.requests?.storage);
}

function fixedPart(claim: Claim, bound: boolean): object {
  const { resources } = claim.spec ?? {};
  return {
    ...without(claim.spec, "volumeName", "storageClassName", ...(bound ? ["volumeAttributesClassName"] : [])),
    resources: { ...resources, requests: { ...resources?.requests, storage: bound ? undefined : requested(claim) } },
  };
}
