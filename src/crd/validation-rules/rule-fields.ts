// Validates the fields of a rule that need no compiling, and resolves its `fieldPath`. It does not load CEL.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.

import { type Causes, invalidValue, notSupported, required } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import type { StepBudget } from "../schema/budget.ts";

const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const LINE_BREAK = /[\n\r]/;
/** Compiling a rule, and each character of it, takes about as long as this many steps. */
const [STEPS_PER_RULE, STEPS_PER_CHARACTER] = [200, 4];

/** Also charges the budget for compiling the rules, which follows if they are valid. */
export function* validateRuleFields(schema: OpenApiSchema, path: string, budget: StepBudget): Causes {
  for (const [index, rule] of schema["x-kubernetes-validations"]?.entries() ?? []) {
    budget.spend(STEPS_PER_RULE + (rule.rule.length + (rule.messageExpression?.length ?? 0)) * STEPS_PER_CHARACTER);
    yield* validateFields(rule, schema, `${path}.x-kubernetes-validations[${index}]`);
  }
}

function* validateFields(rule: SchemaRule, schema: OpenApiSchema, path: string): Causes {
  const { messageExpression, reason, fieldPath } = rule;
  yield* validateRuleAndMessage(rule, path);
  if (messageExpression?.trim() === "") yield required(`${path}.messageExpression`, "must not be blank");
  if (reason !== undefined && !REASONS.includes(reason)) yield notSupported(`${path}.reason`, reason, REASONS);
  if (fieldPath && (LINE_BREAK.test(fieldPath) || resolveFieldPath(fieldPath, schema) === undefined)) {
    yield invalidValue(`${path}.fieldPath`, fieldPath, "must name a field of the schema, as .a.b or .a['b.c'] do");
  }
}

function* validateRuleAndMessage({ rule, message }: SchemaRule, path: string): Causes {
  if (!rule.trim()) yield required(`${path}.rule`);
  else if (message && (!message.trim() || LINE_BREAK.test(message.trim()))) {
    yield invalidValue(`${path}.message`, message, "must be one line of text");
  } else if (!message && LINE_BREAK.test(rule.trim())) {
    yield required(`${path}.message`, "a rule of several lines needs a message");
  }
}

const FIELD_PATH_STEP = /\.([^.[\]']+)|\['((?:[^'\\]|\\[\\'])*)'\]/y;

/** Returns the path step for a member: `.key` for a property, and `[key]` for an entry of a map. */
export function memberStep({ properties }: OpenApiSchema, key: string): string {
  return properties ? `.${key}` : `[${key}]`;
}

/**
 * Converts a rule's `fieldPath`, such as `.limits['a.b']`, to the form that a cause's `field` has. Returns undefined
 * unless it is well formed and names a field of the schema.
 */
export function resolveFieldPath(fieldPath: string, schema: OpenApiSchema): string | undefined {
  let [parent, resolved] = [schema, ""];
  for (FIELD_PATH_STEP.lastIndex = 0; FIELD_PATH_STEP.lastIndex < fieldPath.length; ) {
    const [, plain, quoted] = FIELD_PATH_STEP.exec(fieldPath) ?? [];
    const key = plain ?? quoted?.replace(/\\(.)/g, "$1");
    const member = key !== undefined && memberSchema(parent, key);
    if (!member) return undefined;
    resolved += memberStep(parent, key);
    parent = member;
  }
  return resolved;
}
