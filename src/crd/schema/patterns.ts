// Validates and matches a schema's `pattern`. As upstream it is an RE2 expression, so matching takes linear time.

import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { characterClassCost, countRepeats, MAX_PATTERN_LENGTH } from "../../base/pattern-cost.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import type { StepBudget } from "./budget.ts";

const STEPS_PER_LONG_REPEAT = 10_000;
/** Compiling an instruction takes about as long as this many steps, and a compiled pattern stays in memory. */
const STEPS_PER_INSTRUCTION = 20;

const compiled = new WeakMap<OpenApiSchema, RE2JS>();

function compile(pattern: string): RE2JS {
  const library: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  return library.RE2JS.compile(pattern);
}

export function validatePattern(pattern: string, budget: StepBudget): string | undefined {
  if (pattern.length > MAX_PATTERN_LENGTH) return `must have at most ${MAX_PATTERN_LENGTH} characters`;
  budget.spend(characterClassCost(pattern) + countRepeats(pattern, 3) * STEPS_PER_LONG_REPEAT);
  let size: number;
  try {
    size = compile(pattern).programSize();
  } catch (thrown) {
    return `must be a regular expression in RE2 syntax: ${messageOf(thrown)}`;
  }
  budget.spend(size * STEPS_PER_INSTRUCTION);
  return undefined;
}

export function matchesPattern(text: string, schema: OpenApiSchema, budget: StepBudget): boolean {
  const expression = compiled.get(schema) ?? compile(schema.pattern ?? "");
  compiled.set(schema, expression);
  budget.spend((text.length * expression.programSize()) / 16);
  return expression.matcher(text).find();
}
