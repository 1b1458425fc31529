// The pods that an install leads to, and the objects outside it that they name.
import type { Destination } from "../../../../analysis/preflight/objects.ts";
import { isJsonObject, type JsonObject, valueAt } from "../../../../base/json.ts";
import { type KubeObject, type ResourceId, resourceId } from "../../../../model/objects.ts";
import { SERVICE_ACCOUNTS } from "../../../../model/types/core.ts";
import { TEMPLATE_PATHS } from "../../../../model/types/pod.ts";

/** The pod that a stored workload's controller would make. Undefined if it would make none. */
export function podOf({ group, resource, namespace, name }: Destination, workload: KubeObject): KubeObject | undefined {
  const path = TEMPLATE_PATHS.get(resourceId(group, resource));
  const template = path && valueAt(workload, path);
  const spec = (workload.spec ?? {}) as { replicas?: number; suspend?: boolean; volumeClaimTemplates?: KubeObject[] };
  if (!isJsonObject(template) || resource === "podtemplates" || spec.replicas === 0 || spec.suspend) return undefined;
  const pod = template as { metadata?: JsonObject; spec?: { volumes?: { name?: string }[] } };
  const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata }) => ({
    name: metadata.name,
    persistentVolumeClaim: { claimName: metadata.name },
  }));
  const volumes = (pod.spec?.volumes ?? []).filter((volume) => !claims.some((claim) => claim.name === volume.name));
  const { labels, annotations } = pod.metadata ?? {};
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { labels, annotations, namespace, name: name || "pod" } as KubeObject["metadata"],
    spec: { ...pod.spec, volumes: [...claims, ...volumes] },
  };
}

/** A stand-in for each object without which admission refuses the pod. */
export function prerequisitesOf(
  { spec }: KubeObject,
  namespace: string,
): { resource: ResourceId; object: KubeObject }[] {
  const {
    serviceAccountName,
    serviceAccount,
    priorityClassName,
    priority,
    preemptionPolicy,
    runtimeClassName,
    overhead,
  } = isJsonObject(spec) ? spec : ({} as JsonObject);
  const standIn = (resource: ResourceId, apiVersion: string, kind: string, name: unknown, rest: object) =>
    name && typeof name === "string" ? [{ resource, object: { apiVersion, kind, metadata: { name }, ...rest } }] : [];
  const account = serviceAccountName || serviceAccount;
  return [
    ...standIn(SERVICE_ACCOUNTS, "v1", "ServiceAccount", account, { metadata: { name: account, namespace } }),
    ...standIn("priorityclasses.scheduling.k8s.io", "scheduling.k8s.io/v1", "PriorityClass", priorityClassName, {
      value: priority ?? 0,
      preemptionPolicy,
    }),
    ...standIn("runtimeclasses.node.k8s.io", "node.k8s.io/v1", "RuntimeClass", runtimeClassName, {
      handler: "assumed",
      overhead: overhead && { podFixed: overhead },
    }),
  ];
}
