// Validates the label selectors that objects hold.
// Upstream: k8s.io/apimachinery/pkg/apis/meta/v1/validation.
import { type Causes, forbiddenField, invalidValue, required } from "./causes.ts";
import { labelValue, qualifiedName } from "./names.ts";
import type { LabelSelector, Requirement } from "./selectors.ts";

export function* validateLabelSelector(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  field: string,
): Causes {
  for (const [key, value] of Object.entries(matchLabels)) {
    yield* problemToCauses(`${field}.matchLabels`, key, qualifiedName(key));
    yield* problemToCauses(`${field}.matchLabels`, value, labelValue(value));
  }
  for (const [i, requirement] of matchExpressions.entries())
    yield* validateLabelRequirement(requirement, `${field}.matchExpressions[${i}]`);
}

/** Reviews set `allowUnknownOperator`, since their callers may be newer than the server. */
export function* validateLabelRequirement(
  { key = "", operator = "", values = [] }: Partial<Requirement>,
  field: string,
  { allowUnknownOperator = false }: { allowUnknownOperator?: boolean } = {},
): Causes {
  if (operator === "In" || operator === "NotIn") {
    if (values.length === 0) yield required(`${field}.values`, `${operator} needs at least one value`);
  } else if (operator === "Exists" || operator === "DoesNotExist") {
    if (values.length > 0) yield forbiddenField(`${field}.values`, `${operator} takes no values`);
  } else if (!allowUnknownOperator) {
    yield invalidValue(`${field}.operator`, operator, "must be In, NotIn, Exists or DoesNotExist");
  }
  yield* problemToCauses(`${field}.key`, key, qualifiedName(key));
  for (const [i, value] of values.entries()) yield* problemToCauses(`${field}.values[${i}]`, value, labelValue(value));
}

function problemToCauses(field: string, value: string, problem: string | undefined): Causes {
  return problem ? [invalidValue(field, value, problem)] : [];
}
