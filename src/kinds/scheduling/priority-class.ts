import type { Strategy } from "../../registry/strategy.ts";
import { fixed } from "../checks.ts";
import { filler } from "../defaults.ts";

export const priorityClassStrategy: Strategy = {
  defaults: filler({ preemptionPolicy: "PreemptLowerPriority" }),
  validate: fixed("value", "preemptionPolicy"),
};
