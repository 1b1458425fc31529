// The settings of a pod's in-tree network and cloud volumes. A plug-in that only has required fields needs no entry.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation/validation.go.
import { type Causes, invalidValue, NO_CAUSES, required } from "../../../model/causes.ts";
import { dnsLabel, type NameRule } from "../../../model/names.ts";
import type { StringMap } from "../../../model/objects.ts";
import type { Volume } from "../../../model/types/pod.ts";
import { between, exactlyOne, format, needed, optional, type Rule, struct } from "../../rules.ts";

const byte = between(0, 255);
const secretRef = struct<object>("core/v1.LocalObjectReference", { name: needed() });

const iscsiName: NameRule = (name) => {
  const isQualified = /^iqn\.\d{4}-\d{2}\.[A-Za-z\d.-]+:[^,;*&$|\s]+$/.test(name);
  return isQualified || /^(?:eui.[A-Za-z\d]{16}|naa.[A-Za-z\d]{32})$/.test(name)
    ? undefined
    : "must be an iSCSI name in the format iqn, eui or naa";
};

const quobyteRegistry: NameRule = (text) =>
  text.split(",").every((pair) => /^(?:\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(pair))
    ? undefined
    : "must be host:port pairs, joined by commas";

function* validateFlexOptions(options: StringMap, field: string): Causes {
  for (const key of Object.keys(options)) {
    if (/^(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/|$)/i.test(key))
      yield invalidValue(`${field}[${key}]`, key, "kubernetes.io and k8s.io are reserved");
  }
}

export const STORAGE_PLUGINS: Readonly<Record<string, Rule<object>>> = {
  awsElasticBlockStore: struct("core/v1.AWSElasticBlockStoreVolumeSource", { partition: byte }),
  azureDisk: struct<{ kind?: string; diskURI?: string }>(
    "core/v1.AzureDiskVolumeSource",
    {},
    ({ kind, diskURI = "" }, field) => {
      const prefix = kind === "Managed" ? "/subscriptions/" : "https://";
      if (diskURI.startsWith(prefix)) return NO_CAUSES;
      return [invalidValue(`${field}.diskURI`, diskURI, `must start with ${prefix} for this kind of disk`)];
    },
  ),
  cinder: struct("core/v1.CinderVolumeSource", { secretRef }),
  fc: struct<{ targetWWNs?: string[]; lun?: number }>(
    "core/v1.FCVolumeSource",
    {},
    exactlyOne("way to find the disk", "targetWWNs", "wwids"),
    ({ targetWWNs, lun }, field) => {
      if (!targetWWNs) return NO_CAUSES;
      return lun === undefined ? [required(`${field}.lun`, "targetWWNs needs it")] : byte(lun, `${field}.lun`);
    },
  ),
  flexVolume: struct("core/v1.FlexVolumeSource", { options: validateFlexOptions }),
  flocker: struct(
    "core/v1.FlockerVolumeSource",
    { datasetName: format((name) => (name.includes("/") ? "must not contain '/'" : undefined)) },
    exactlyOne("dataset", "datasetName", "datasetUUID"),
  ),
  gcePersistentDisk: struct("core/v1.GCEPersistentDiskVolumeSource", { partition: byte }),
  iscsi: struct<{ chapAuthDiscovery?: boolean; chapAuthSession?: boolean; secretRef?: object }>(
    "core/v1.ISCSIVolumeSource",
    { iqn: format(iscsiName), initiatorName: format(iscsiName), lun: byte },
    (iscsi, field) =>
      (iscsi.chapAuthDiscovery || iscsi.chapAuthSession) && !iscsi.secretRef
        ? [required(`${field}.secretRef`, "CHAP needs it")]
        : NO_CAUSES,
  ),
  nfs: struct("core/v1.NFSVolumeSource", {
    path: format((path) => (path.startsWith("/") ? undefined : "must be an absolute path")),
  }),
  quobyte: struct("core/v1.QuobyteVolumeSource", {
    registry: format(quobyteRegistry),
    tenant: format((id) => (id.length > 64 ? "must have at most 64 characters" : undefined)),
  }),
  scaleIO: struct("core/v1.ScaleIOVolumeSource", { volumeName: needed(), secretRef: optional() }),
  storageos: struct("core/v1.StorageOSVolumeSource", {
    volumeName: needed(format(dnsLabel)),
    volumeNamespace: format(dnsLabel),
    secretRef,
  }),
};

/** The kubelet names an iSCSI interface after the volume and its portal. */
export function validateIscsiName({ name, iscsi }: Volume, field: string): Causes {
  const { initiatorName, targetPortal } = (iscsi ?? {}) as { initiatorName?: string; targetPortal?: string };
  if (initiatorName === undefined || `${name}:${targetPortal}`.length <= 64) return NO_CAUSES;
  return [
    invalidValue(`${field}.iscsi.targetPortal`, targetPortal, "with the name it must have at most 63 characters"),
  ];
}
