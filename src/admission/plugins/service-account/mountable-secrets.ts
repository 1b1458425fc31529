// Enforces a ServiceAccount's `kubernetes.io/enforce-mountable-secrets` annotation.
// Upstream: k8s.io/kubernetes/plugin/pkg/admission/serviceaccount/admission.go.
import { own } from "../../../base/json.ts";
import type { LocalObjectReference, ServiceAccount } from "../../../model/types/core.ts";
import type { Container, PodSpec } from "../../../model/types/pod.ts";
import { type AdmissionRequest, newForbidden } from "../../plugin.ts";

export const ENFORCE_MOUNTABLE_SECRETS_ANNOTATION = "kubernetes.io/enforce-mountable-secrets";
const TRUE_SPELLINGS = new Set(["1", "t", "T", "true", "True", "TRUE"]);

export function enforcesMountableSecrets({ metadata }: ServiceAccount): boolean {
  return TRUE_SPELLINGS.has(own(metadata.annotations, ENFORCE_MOUNTABLE_SECRETS_ANNOTATION) ?? "");
}

/**
 * If the annotation is set, limits a pod to the Secrets that its ServiceAccount lists. Projected volumes are exempt.
 */
export function checkMountableSecrets(request: AdmissionRequest, spec: PodSpec, serviceAccount: ServiceAccount): void {
  if (!enforcesMountableSecrets(serviceAccount)) return;
  const check = (field: "secrets" | "imagePullSecrets", used: readonly LocalObjectReference[]): void => {
    const listed = new Set(serviceAccount[field]?.map(({ name = "" }) => name));
    const unlisted = used.find(({ name = "" }) => !listed.has(name));
    if (!unlisted) return;
    const rule = `service account "${serviceAccount.metadata.name}" has ${ENFORCE_MOUNTABLE_SECRETS_ANNOTATION}`;
    throw newForbidden(request, `${rule}, and its ${field} do not list ${JSON.stringify(unlisted.name ?? "")}`);
  };
  check("secrets", mountedSecrets(spec));
  check("imagePullSecrets", spec.imagePullSecrets ?? []);
}

function mountedSecrets({
  volumes = [],
  initContainers,
  containers,
  ephemeralContainers,
}: PodSpec): LocalObjectReference[] {
  return [
    ...volumes.flatMap(({ secret }) => (secret ? { name: secret.secretName } : [])),
    ...[initContainers, containers, ephemeralContainers].flatMap((some) => some ?? []).flatMap(environmentSecrets),
  ];
}

function environmentSecrets({ env = [], envFrom = [] }: Container): LocalObjectReference[] {
  return [
    ...env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []),
    ...envFrom.flatMap(({ secretRef }) => secretRef ?? []),
  ];
}
