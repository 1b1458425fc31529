// What can be said of a rule without compiling it.
import { type Causes, invalidValue, notSupported, required } from "../../model/causes.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import type { Budget } from "../schema/budget.ts";
import { resolveFieldPath } from "./field-path.ts";

const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
const LINE_BREAK = /[\n\r]/;
/** Compiling a rule, and each character of it, takes about as long as this many steps. */
const [STEPS_PER_RULE, STEPS_PER_CHARACTER] = [200, 4];

/** It also pays for compiling the rules, which follows if nothing is wrong. */
export function* ruleFieldCauses(schema: OpenApiSchema, at: string, budget: Budget): Causes {
  for (const [index, rule] of schema["x-kubernetes-validations"]?.entries() ?? []) {
    budget.spend(STEPS_PER_RULE + (rule.rule.length + (rule.messageExpression?.length ?? 0)) * STEPS_PER_CHARACTER);
    yield* causesOf(rule, schema, `${at}.x-kubernetes-validations[${index}]`);
  }
}

function* causesOf(rule: SchemaRule, schema: OpenApiSchema, at: string): Causes {
  const { messageExpression, reason, fieldPath } = rule;
  yield* textCauses(rule, at);
  if (messageExpression?.trim() === "") yield required(`${at}.messageExpression`, "must not be blank");
  if (reason !== undefined && !REASONS.includes(reason)) yield notSupported(`${at}.reason`, reason, REASONS);
  if (fieldPath && (LINE_BREAK.test(fieldPath) || resolveFieldPath(fieldPath, schema) === undefined)) {
    yield invalidValue(`${at}.fieldPath`, fieldPath, "must name a field of the schema, as .a.b or .a['b.c'] do");
  }
}

function* textCauses({ rule, message }: SchemaRule, at: string): Causes {
  if (!rule.trim()) yield required(`${at}.rule`);
  else if (message && (!message.trim() || LINE_BREAK.test(message.trim()))) {
    yield invalidValue(`${at}.message`, message, "must be one line of text");
  } else if (!message && LINE_BREAK.test(rule.trim())) {
    yield required(`${at}.message`, "a rule of several lines needs a message");
  }
}
