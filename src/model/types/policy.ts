// The fields of a PodDisruptionBudget that an eviction reads.
// Upstream: k8s.io/api/policy/v1.
import type { KubeObject, ResourceId, StringMap } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";

export interface PodDisruptionBudget extends KubeObject {
  spec?: { selector?: LabelSelector; unhealthyPodEvictionPolicy?: string };
  status?: {
    observedGeneration?: number;
    disruptedPods?: StringMap;
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
  };
}

export const DISRUPTION_BUDGETS: ResourceId<PodDisruptionBudget> = "poddisruptionbudgets.policy";
