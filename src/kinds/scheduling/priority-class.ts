// The strategy of PriorityClasses.
// Upstream: k8s.io/kubernetes/pkg/registry/scheduling/priorityclass.
import type { Strategy } from "../../registry/strategy.ts";
import { immutableFields } from "../checks.ts";
import { buildDefaulter } from "../defaults.ts";

export const priorityClassStrategy: Strategy = {
  defaults: buildDefaulter({ preemptionPolicy: "PreemptLowerPriority" }),
  validate: immutableFields("value", "preemptionPolicy"),
};
