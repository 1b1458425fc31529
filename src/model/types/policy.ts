import type { KubeObject, ResourceId, StringMap } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";

export interface DisruptionBudget extends KubeObject {
  spec?: { selector?: LabelSelector; unhealthyPodEvictionPolicy?: string };
  status?: {
    observedGeneration?: number;
    disruptedPods?: StringMap;
    disruptionsAllowed?: number;
    currentHealthy?: number;
    desiredHealthy?: number;
  };
}

export const DISRUPTION_BUDGETS: ResourceId<DisruptionBudget> = "poddisruptionbudgets.policy";
