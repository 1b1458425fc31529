// The fields that admission acts on in quotas, limit ranges and the kinds of class.
// Upstream: k8s.io/api/core/v1 and k8s.io/api/scheduling/v1.
import type { JsonObject } from "../../base/json.ts";
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";

export interface ScopeRequirement {
  scopeName?: string;
  operator?: string;
  values?: string[];
}

export interface ResourceQuota extends KubeObject {
  spec?: { hard?: StringMap; scopes?: string[]; scopeSelector?: { matchExpressions?: ScopeRequirement[] } };
  status?: { hard?: StringMap; used?: StringMap };
}

export interface LimitRangeItem {
  type?: string;
  min?: StringMap;
  max?: StringMap;
  default?: StringMap;
  defaultRequest?: StringMap;
  maxLimitRequestRatio?: StringMap;
}

export interface LimitRange extends KubeObject {
  spec?: { limits?: LimitRangeItem[] | null };
}

export interface PriorityClass extends KubeObject {
  value?: number;
  globalDefault?: boolean;
  preemptionPolicy?: string;
  description?: string;
}

export interface RuntimeClass extends KubeObject {
  overhead?: { podFixed?: StringMap };
  scheduling?: { nodeSelector?: StringMap; tolerations?: JsonObject[] };
}

export interface StorageClass extends KubeObject {
  provisioner?: string;
  parameters?: StringMap;
  reclaimPolicy?: string;
  volumeBindingMode?: string;
  allowVolumeExpansion?: boolean;
}

export const RESOURCE_QUOTAS: ResourceId<ResourceQuota> = "resourcequotas";
export const LIMIT_RANGES: ResourceId<LimitRange> = "limitranges";
export const PRIORITY_CLASSES: ResourceId<PriorityClass> = "priorityclasses.scheduling.k8s.io";
export const RUNTIME_CLASSES: ResourceId<RuntimeClass> = "runtimeclasses.node.k8s.io";
export const STORAGE_CLASSES: ResourceId<StorageClass> = "storageclasses.storage.k8s.io";
export const INGRESS_CLASSES: ResourceId = "ingressclasses.networking.k8s.io";

/** The PriorityClasses that every cluster has, with their values. */
export const SYSTEM_PRIORITIES: ReadonlyMap<string, number> = new Map([
  ["system-node-critical", 2_000_001_000],
  ["system-cluster-critical", 2_000_000_000],
]);
