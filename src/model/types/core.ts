// The fields of core kinds that kubevouch acts on. The kinds table knows the rest.
// Upstream: k8s.io/api/core/v1.
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";

export interface Condition {
  type?: string;
  status?: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string | null;
  lastProbeTime?: string | null;
  lastUpdateTime?: string | null;
  observedGeneration?: number;
}

export interface LocalObjectReference {
  name?: string;
}

export interface ObjectReference {
  apiVersion?: string;
  kind?: string;
  namespace?: string;
  name?: string;
  uid?: string;
}

export interface Namespace extends KubeObject {
  spec?: { finalizers?: string[] };
  status?: { phase?: string; conditions?: Condition[] };
}

export interface Secret extends KubeObject {
  type?: string;
  /** Base64. */
  data?: StringMap;
  stringData?: StringMap;
  immutable?: boolean;
}

export interface ConfigMap extends KubeObject {
  data?: StringMap;
  binaryData?: StringMap;
  immutable?: boolean;
}

export interface ServiceAccount extends KubeObject {
  secrets?: ObjectReference[];
  imagePullSecrets?: LocalObjectReference[];
  automountServiceAccountToken?: boolean;
}

export interface Taint {
  key?: string;
  value?: string;
  effect?: string;
}

export interface NodeConfigSource {
  configMap?: { namespace?: string; name?: string; uid?: string; resourceVersion?: string; kubeletConfigKey?: string };
}

export interface Node extends KubeObject {
  spec?: {
    taints?: Taint[];
    configSource?: NodeConfigSource;
    unschedulable?: boolean;
    providerID?: string;
    podCIDR?: string;
    podCIDRs?: string[];
  };
  status?: {
    capacity?: StringMap;
    allocatable?: StringMap;
    conditions?: Condition[];
    config?: { assigned?: NodeConfigSource; active?: NodeConfigSource; lastKnownGood?: NodeConfigSource };
  };
}

export const NAMESPACES: ResourceId<Namespace> = "namespaces";
export const SECRETS: ResourceId<Secret> = "secrets";
export const CONFIG_MAPS: ResourceId<ConfigMap> = "configmaps";
export const SERVICE_ACCOUNTS: ResourceId<ServiceAccount> = "serviceaccounts";
export const EVENTS: ResourceId = "events";
export const NODES: ResourceId<Node> = "nodes";

export const SYSTEM_NAMESPACES: readonly string[] = ["default", "kube-node-lease", "kube-public", "kube-system"];
export const ROOT_CA_CONFIG_MAP = "kube-root-ca.crt";
export const NAMESPACE_FINALIZER = "kubernetes";

/** Returns the list with this condition set. `lastTransitionTime` changes only if the status does. */
export function withCondition(
  conditions: readonly Condition[] | null | undefined,
  condition: Condition,
  now: string,
): Condition[] {
  const old = conditions?.find(({ type }) => type === condition.type);
  const unchangedSince = old?.status === condition.status ? old?.lastTransitionTime : undefined;
  const next = { ...condition, lastTransitionTime: unchangedSince ?? now };
  return old && conditions ? conditions.map((each) => (each === old ? next : each)) : [...(conditions ?? []), next];
}

export function isConditionTrue(conditions: readonly Condition[] | null | undefined, type: string): boolean {
  return conditions?.some((condition) => condition.type === type && condition.status === "True") ?? false;
}
