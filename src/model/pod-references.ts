// The objects in its own namespace that a pod names.
import type { ResourceId } from "./objects.ts";
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS } from "./types/core.ts";
import { type Container, type Pod, SOURCES_WITH_SECRET_REF, type Volume } from "./types/pod.ts";
import { PERSISTENT_VOLUME_CLAIMS, RESOURCE_CLAIMS } from "./types/storage.ts";

export interface PodReference {
  readonly resource: ResourceId;
  readonly name: string;
}

/** Notes a reference, unless its name is absent or empty. */
type Note = (resource: ResourceId, name: string | undefined) => void;

/** Every Secret, ConfigMap, claim, resource claim and service account, once for each time that the pod names it. */
export function podReferences(pod: Pod): Iterable<PodReference> {
  const references: PodReference[] = [];
  const note: Note = (resource, name) => {
    if (name) references.push({ resource, name });
  };
  const spec = pod.spec ?? {};
  note(SERVICE_ACCOUNTS, spec.serviceAccountName);
  for (const secret of spec.imagePullSecrets ?? []) note(SECRETS, secret.name);
  for (const containers of [spec.initContainers, spec.containers, spec.ephemeralContainers]) {
    for (const container of containers ?? []) noteContainer(container, note);
  }
  for (const volume of spec.volumes ?? []) noteVolume(pod, volume, note);
  noteResourceClaims(pod, note);
  return references;
}

/** The claim behind a volume, if it has one. That of an ephemeral volume is named after the pod. */
export function claimNameOf(pod: Pod, volume: Volume): string | undefined {
  if (volume.persistentVolumeClaim) return volume.persistentVolumeClaim.claimName;
  return volume.ephemeral ? `${pod.metadata.name ?? ""}-${volume.name ?? ""}` : undefined;
}

function noteContainer({ env, envFrom }: Container, note: Note): void {
  for (const { secretRef, configMapRef } of envFrom ?? []) {
    note(SECRETS, secretRef?.name);
    note(CONFIG_MAPS, configMapRef?.name);
  }
  for (const { valueFrom } of env ?? []) {
    note(SECRETS, valueFrom?.secretKeyRef?.name);
    note(CONFIG_MAPS, valueFrom?.configMapKeyRef?.name);
  }
}

function noteVolume(pod: Pod, volume: Volume, note: Note): void {
  note(SECRETS, volume.secret?.secretName);
  note(SECRETS, volume.azureFile?.secretName);
  note(SECRETS, volume.csi?.nodePublishSecretRef?.name);
  for (const source of SOURCES_WITH_SECRET_REF) note(SECRETS, volume[source]?.secretRef?.name);
  note(CONFIG_MAPS, volume.configMap?.name);
  for (const { secret, configMap } of volume.projected?.sources ?? []) {
    note(SECRETS, secret?.name);
    note(CONFIG_MAPS, configMap?.name);
  }
  note(PERSISTENT_VOLUME_CLAIMS, claimNameOf(pod, volume));
}

/** A claim made from a template has no name until the pod's status gives it one. */
function noteResourceClaims({ spec, status }: Pod, note: Note): void {
  if (!spec?.resourceClaims) return;
  const generated = new Map(status?.resourceClaimStatuses?.map((entry) => [entry.name, entry.resourceClaimName]));
  for (const { name, resourceClaimName, resourceClaimTemplateName } of spec.resourceClaims) {
    note(RESOURCE_CLAIMS, resourceClaimName ?? (resourceClaimTemplateName ? generated.get(name) : undefined));
  }
}
