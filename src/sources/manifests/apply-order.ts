// Orders manifests so that each object is created after those that it needs.
import { builtInTypeOfKind } from "../../model/kinds.ts";
import type { KubeObject } from "../../model/objects.ts";

/** Every other kind, custom ones too. */
const OTHER_KINDS = "*";

/** Each stage may need what the earlier ones made. Admission comes last: it would call servers that do not run yet. */
const STAGES = [
  ["Namespace"],
  ["CustomResourceDefinition"],
  ["ServiceAccount"],
  ["Role", "ClusterRole"],
  ["RoleBinding", "ClusterRoleBinding"],
  ["Secret", "ConfigMap", "Node", "Service"],
  ["LimitRange", "PriorityClass", "RuntimeClass", "StorageClass", "IngressClass"],
  [OTHER_KINDS],
  ["Pod", "ReplicationController", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"],
  ["APIService", "ResourceQuota"],
  ["ValidatingAdmissionPolicy"],
  ["ValidatingAdmissionPolicyBinding"],
  ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"],
];
const STAGE_OF_KIND = new Map(STAGES.flatMap((kinds, stage) => kinds.map((kind) => [kind, stage])));

/** An order in which the objects can be created one by one. Within a stage they keep the order that they had. */
export function inApplyOrder<T extends { readonly object: KubeObject }>(manifests: readonly T[]): T[] {
  return manifests
    .map((manifest) => ({ manifest, stage: stageOf(manifest.object) }))
    .sort((a, b) => a.stage - b.stage)
    .map(({ manifest }) => manifest);
}

function stageOf({ apiVersion = "", kind = "" }: KubeObject): number {
  const stage = builtInTypeOfKind(apiVersion, kind) && STAGE_OF_KIND.get(kind);
  return stage ?? STAGES.findIndex((kinds) => kinds.includes(OTHER_KINDS));
}
