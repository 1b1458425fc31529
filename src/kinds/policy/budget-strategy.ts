// The strategy of PodDisruptionBudgets.
// Upstream: k8s.io/kubernetes/pkg/apis/policy/validation/validation.go.
import { type Causes, invalidValue } from "../../model/causes.ts";
import { qualifiedName } from "../../model/names.ts";
import { validateLabelSelector } from "../../model/selector-validation.ts";
import type { PodDisruptionBudget } from "../../model/types/policy.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { countOrShare, specOrStatus } from "../apps/pod-controller.ts";
import { all, each, format, nonNegative, oneOf, optional, struct, uniqueBy } from "../rules.ts";

const MAX_REASON_LENGTH = 1024;
const MAX_MESSAGE_BYTES = 32 * 1024;
const REASON = /^[a-z](?:[\w,:]*\w)?$/i;

const budgetSpec = struct(
  "policy/v1.PodDisruptionBudgetSpec",
  { minAvailable: countOrShare, maxUnavailable: countOrShare, selector: validateLabelSelector },
  function* (
    { minAvailable, maxUnavailable }: { minAvailable?: number | string; maxUnavailable?: number | string },
    field,
  ): Causes {
    if (minAvailable !== undefined && maxUnavailable !== undefined)
      yield invalidValue(field, undefined, "minAvailable and maxUnavailable cannot be both set");
  },
);

const condition = struct<{ type?: string }>("meta/v1.Condition", {
  type: format(qualifiedName),
  status: oneOf("True", "False", "Unknown"),
  observedGeneration: nonNegative,
  reason: format((text) =>
    text.length <= MAX_REASON_LENGTH && REASON.test(text) ? undefined : "must be a word in CamelCase",
  ),
  message: optional(
    format((text) =>
      Buffer.byteLength(text) > MAX_MESSAGE_BYTES ? `must have at most ${MAX_MESSAGE_BYTES} bytes` : undefined,
    ),
  ),
});

const budgetStatus = struct("policy/v1.PodDisruptionBudgetStatus", {
  disruptionsAllowed: optional(nonNegative),
  currentHealthy: optional(nonNegative),
  desiredHealthy: optional(nonNegative),
  expectedPods: optional(nonNegative),
  conditions: all(uniqueBy("type"), each(condition)),
});

export const disruptionBudgetStrategy: Strategy<PodDisruptionBudget> = {
  validate: specOrStatus<PodDisruptionBudget>(
    ({ spec = {} }) => budgetSpec(spec, "spec"),
    ({ status = {} }) => budgetStatus(status, "status"),
  ),
};
