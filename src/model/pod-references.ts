// The objects in its own namespace that a pod names.
// Upstream: k8s.io/kubernetes/pkg/api/v1/pod/util.go.
import type { ResourceId } from "./objects.ts";
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS } from "./types/core.ts";
import { type Container, type Pod, SOURCES_WITH_SECRET_REF, type Volume } from "./types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, RESOURCE_CLAIMS } from "./types/storage.ts";

export interface PodReference {
  readonly resource: ResourceId;
  readonly name: string;
}

/** Records a reference, unless its name is absent or empty. */
type Visitor = (resource: ResourceId, name: string | undefined) => void;

/** Every Secret, ConfigMap, PVC, ResourceClaim and ServiceAccount, once for each time that the pod names it. */
export function podReferences(pod: Pod): readonly PodReference[] {
  const references: PodReference[] = [];
  const visit: Visitor = (resource, name) => {
    if (name) references.push({ resource, name });
  };
  const spec = pod.spec ?? {};
  visit(SERVICE_ACCOUNTS, spec.serviceAccountName);
  for (const secret of spec.imagePullSecrets ?? []) visit(SECRETS, secret.name);
  for (const containers of [spec.initContainers, spec.containers, spec.ephemeralContainers]) {
    for (const container of containers ?? []) visitContainer(container, visit);
  }
  for (const volume of spec.volumes ?? []) visitVolume(pod, volume, visit);
  visitResourceClaims(pod, visit);
  return references;
}

/** The PVC behind a volume, if it has one. That of an ephemeral volume is named after the pod. */
export function pvcNameOf(pod: Pod, volume: Volume): string | undefined {
  if (volume.persistentVolumeClaim) return volume.persistentVolumeClaim.claimName;
  return volume.ephemeral ? `${pod.metadata.name ?? ""}-${volume.name ?? ""}` : undefined;
}

function visitContainer({ env, envFrom }: Container, visit: Visitor): void {
  for (const { secretRef, configMapRef } of envFrom ?? []) {
    visit(SECRETS, secretRef?.name);
    visit(CONFIG_MAPS, configMapRef?.name);
  }
  for (const { valueFrom } of env ?? []) {
    visit(SECRETS, valueFrom?.secretKeyRef?.name);
    visit(CONFIG_MAPS, valueFrom?.configMapKeyRef?.name);
  }
}

function visitVolume(pod: Pod, volume: Volume, visit: Visitor): void {
  visit(SECRETS, volume.secret?.secretName);
  visit(SECRETS, volume.azureFile?.secretName);
  visit(SECRETS, volume.csi?.nodePublishSecretRef?.name);
  for (const source of SOURCES_WITH_SECRET_REF) visit(SECRETS, volume[source]?.secretRef?.name);
  visit(CONFIG_MAPS, volume.configMap?.name);
  for (const { secret, configMap } of volume.projected?.sources ?? []) {
    visit(SECRETS, secret?.name);
    visit(CONFIG_MAPS, configMap?.name);
  }
  visit(PERSISTENT_VOLUME_CLAIMS, pvcNameOf(pod, volume));
}

/** A ResourceClaim made from a template has no name until the pod's status gives it one. */
function visitResourceClaims({ spec, status }: Pod, visit: Visitor): void {
  if (!spec?.resourceClaims) return;
  const generated = new Map(status?.resourceClaimStatuses?.map((entry) => [entry.name, entry.resourceClaimName]));
  for (const { name, resourceClaimName, resourceClaimTemplateName } of spec.resourceClaims) {
    visit(RESOURCE_CLAIMS, resourceClaimName ?? (resourceClaimTemplateName ? generated.get(name) : undefined));
  }
}
