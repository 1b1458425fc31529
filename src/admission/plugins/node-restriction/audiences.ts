// Finds the token audiences that a pod's volumes request, directly or through their CSI drivers.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/noderestriction/admission.go.

import type { KubeObject, ResourceId } from "../../../model/objects.ts";
import { pvcNameOf } from "../../../model/pod-references.ts";
import type { Pod, Volume } from "../../../model/types/pod.ts";
import {
  CSI_DRIVERS,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolumeSpec,
} from "../../../model/types/storage.ts";
import type { ObjectReader } from "../../../store/cluster.ts";

/** In-tree volume sources that a kubelet hands to a CSI driver. */
const MIGRATED_SOURCES = [
  ["awsElasticBlockStore", "ebs.csi.aws.com"],
  ["azureDisk", "disk.csi.azure.com"],
  ["azureFile", "file.csi.azure.com"],
  ["cinder", "cinder.csi.openstack.org"],
  ["gcePersistentDisk", "pd.csi.storage.gke.io"],
  ["portworxVolume", "pxd.portworx.com"],
  ["vsphereVolume", "csi.vsphere.vmware.com"],
] as const;

type FindObject = <T extends KubeObject>(resource: ResourceId<T>, namespace: string, name: string) => T | undefined;

/** The default audience is "". `missing` describes each referenced PVC, PV or CSIDriver that does not exist. */
export function findPodAudiences(pod: Pod, objects: ObjectReader): { audiences: Set<string>; missing: string[] } {
  const missing: string[] = [];
  const find: FindObject = (resource, namespace, name) => {
    const found = objects.get(resource, namespace, name);
    if (!found) missing.push(`${resource} ${JSON.stringify(name)}`);
    return found;
  };
  const requests = (pod.spec?.volumes ?? []).flatMap((volume) => findTokenRequests(pod, volume, find));
  return { audiences: new Set(requests.map(({ audience = "" }) => audience)), missing };
}

function findTokenRequests(pod: Pod, volume: Volume, find: FindObject): { audience?: string }[] {
  if (volume.projected) return (volume.projected.sources ?? []).flatMap((source) => source.serviceAccountToken ?? []);
  const source = resolveVolumeSource(pod, volume, find);
  const driver = source && driverOf(source);
  return driver ? (find(CSI_DRIVERS, "", driver)?.spec?.tokenRequests ?? []) : [];
}

function resolveVolumeSource(pod: Pod, volume: Volume, find: FindObject): Volume | PersistentVolumeSpec | undefined {
  const claimName = pvcNameOf(pod, volume);
  if (claimName === undefined) return volume;
  const pvc = find(PERSISTENT_VOLUME_CLAIMS, pod.metadata.namespace ?? "", claimName);
  return pvc && find(PERSISTENT_VOLUMES, "", pvc.spec?.volumeName ?? "")?.spec;
}

function driverOf(source: Volume | PersistentVolumeSpec): string | undefined {
  return source.csi?.driver ?? MIGRATED_SOURCES.find(([field]) => Object.hasOwn(source, field))?.[1];
}
