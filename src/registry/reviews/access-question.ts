// What an access review asks, and whether it asks properly.

import { messageOf } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { labelRequirementCauses } from "../../model/selector-causes.ts";
import { parseFieldSelector, parseLabelSelector } from "../../model/selector-syntax.ts";
import type { Requirement } from "../../model/selectors.ts";
import type { AccessReviewSpec, SelectorAttributes } from "../../model/types/authorization.ts";

interface SelectorKind {
  readonly field: "fieldSelector" | "labelSelector";
  parse(text: string): Requirement[];
  causes(requirement: Partial<Requirement>, field: string): Causes;
  isUsable(requirement: Requirement): boolean;
}

const SET_OPERATORS = ["In", "NotIn"];
const OPERATORS = [...SET_OPERATORS, "Exists", "DoesNotExist"];

const FIELDS: SelectorKind = {
  field: "fieldSelector",
  parse: parseFieldSelector,
  *causes({ key, operator = "", values = [] }, field): Causes {
    if (!key) yield required(`${field}.key`);
    if (!OPERATORS.includes(operator) || SET_OPERATORS.includes(operator) === values.length > 0) return;
    yield values.length > 0
      ? forbiddenField(`${field}.values`, `${operator} takes no values`)
      : required(`${field}.values`);
  },
  isUsable: ({ operator, values }) => SET_OPERATORS.includes(operator) && values?.length === 1,
};

const LABELS: SelectorKind = {
  field: "labelSelector",
  parse: parseLabelSelector,
  // An operator of a later Kubernetes is no fault: it is left out of the question.
  causes: (requirement, field) => labelRequirementCauses(requirement, field, { allowUnknownOperator: true }),
  isUsable: ({ operator }) => OPERATORS.includes(operator),
};

export function* questionCauses({ resourceAttributes, nonResourceAttributes }: AccessReviewSpec): Causes {
  const why = "give either resourceAttributes or nonResourceAttributes";
  if (resourceAttributes && nonResourceAttributes)
    yield invalidValue("spec.nonResourceAttributes", undefined, `${why}, not both`);
  if (!resourceAttributes && !nonResourceAttributes) yield invalidValue("spec.resourceAttributes", undefined, why);
  if (resourceAttributes?.fieldSelector) yield* selectorCauses(FIELDS, resourceAttributes.fieldSelector);
  if (resourceAttributes?.labelSelector) yield* selectorCauses(LABELS, resourceAttributes.labelSelector);
}

function* selectorCauses(kind: SelectorKind, { rawSelector, requirements = [] }: SelectorAttributes): Causes {
  const field = `spec.resourceAttributes.${kind.field}`;
  if (rawSelector && requirements.length > 0)
    yield invalidValue(`${field}.rawSelector`, rawSelector, "cannot stand beside requirements");
  if (!rawSelector && requirements.length === 0)
    yield required(`${field}.requirements`, "give requirements or a rawSelector");
  for (const [index, requirement] of requirements.entries())
    yield* kind.causes(requirement, `${field}.requirements[${index}]`);
}

/** A part of a selector that cannot be used is left out, which only widens the question, and noted in `problems`. */
export function actionOf(
  { resourceAttributes, nonResourceAttributes }: AccessReviewSpec,
  problems: string[],
): Attributes {
  if (!resourceAttributes) return { verb: nonResourceAttributes?.verb ?? "", path: nonResourceAttributes?.path ?? "" };
  const {
    verb = "",
    group = "",
    version = "*",
    resource = "",
    subresource = "",
    namespace = "",
    name = "",
  } = resourceAttributes;
  const fieldSelector = usable(FIELDS, resourceAttributes.fieldSelector, problems);
  const labelSelector = usable(LABELS, resourceAttributes.labelSelector, problems);
  return { verb, group, version, resource, subresource, namespace, name, fieldSelector, labelSelector };
}

function usable(
  kind: SelectorKind,
  selector: SelectorAttributes | undefined,
  problems: string[],
): Requirement[] | undefined {
  if (!selector) return undefined;
  try {
    if (selector.rawSelector) return kind.parse(selector.rawSelector).filter(kind.isUsable);
  } catch (thrown) {
    problems.push(`the ${kind.field} was ignored: ${messageOf(thrown)}`);
    return undefined;
  }
  const given = (selector.requirements ?? []).map(({ key = "", operator = "", values }) => ({ key, operator, values }));
  const kept = given.filter(kind.isUsable);
  if (kept.length < given.length)
    problems.push(`some requirements of the ${kind.field} cannot be evaluated and were ignored`);
  return kept;
}
