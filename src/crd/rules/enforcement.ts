// Runs a schema's rules on a value. Each sees its part of the value as `self`, and that part before the write as `oldSelf`.

import type { JsonObject } from "../../base/json.ts";
import { equalJson, isJsonObject, own } from "../../base/json.ts";
import { type Bindings, Budget, CelCostError, CelError } from "../../cel/index.ts";
import { invalidValue } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { MOST_CAUSES } from "../schema/budget.ts";
import { keysOf } from "../schema/identity.ts";
import { type CompiledRule, compileRules, type RuleNode } from "./compilation.ts";
import { brokenRuleCause, failedRuleCause } from "./failures.ts";
import { memberStep } from "./field-path.ts";

export const OBJECT_COST_LIMIT = 10_000_000;

export interface Findings {
  readonly causes: StatusCause[];
  /** Failures of values that the write leaves as they were. They do not refuse it. */
  readonly excused: StatusCause[];
}

interface Part {
  readonly value: unknown;
  readonly old: unknown;
  readonly field: string;
  /** Without it, nothing is excused. */
  readonly isUnchanged?: (() => boolean) | undefined;
}

interface Walk extends Findings {
  readonly budget: Budget;
  outOfBudget: boolean;
}

const compiled = new WeakMap<OpenApiSchema, RuleNode>();

export function checkObject(schema: OpenApiSchema, object: KubeObject, old: KubeObject | undefined): Findings {
  const root = compiled.get(schema) ?? compileRules(schema);
  compiled.set(schema, root);
  const part = { value: object, old, field: "", isUnchanged: old && comparison(object, old) };
  return checkRules(root, part, new Budget(OBJECT_COST_LIMIT));
}

export function checkRules(node: RuleNode, part: Part, budget: Budget): Findings {
  const walk: Walk = { causes: [], excused: [], budget, outOfBudget: false };
  check(node, part, walk);
  return walk;
}

function check(node: RuleNode, part: Part, walk: Walk): void {
  const { value } = part;
  if (value === undefined || value === null || isOver(walk)) return;
  for (const rule of node.rules) if (!isOver(walk)) checkRule(rule, node.schema, part, walk);
  if (node.below.size === 0) return;
  if (Array.isArray(value)) checkItems(node, value, part, walk);
  else if (isJsonObject(value)) checkMembers(node, value, part, walk);
}

function isOver({ outOfBudget, causes }: Walk): boolean {
  return outOfBudget || causes.length >= MOST_CAUSES;
}

function checkRule(rule: CompiledRule, schema: OpenApiSchema, part: Part, walk: Walk): void {
  const { check: program, isTransition, source } = rule;
  const bindings: Bindings = { self: part.value, oldSelf: part.old ?? undefined };
  if (isTransition && bindings.oldSelf === undefined && !source.optionalOldSelf) return;
  if (program instanceof Error) {
    walk.causes.push(
      invalidValue(part.field, undefined, `a rule of the definition does not compile: ${program.message}`),
    );
    return;
  }
  try {
    if (program.evaluate(bindings, walk.budget) === true) return;
    const found = !isTransition && part.isUnchanged?.() ? walk.excused : walk.causes;
    if (found.length < MOST_CAUSES) found.push(failedRuleCause(rule, schema, part.field, bindings, walk.budget));
  } catch (thrown) {
    if (!(thrown instanceof CelError)) throw thrown;
    walk.outOfBudget = thrown instanceof CelCostError;
    walk.causes.push(brokenRuleCause(source, part.field, thrown));
  }
}

function checkMembers({ schema, below }: RuleNode, object: JsonObject, part: Part, walk: Walk): void {
  for (const key of Object.keys(object)) {
    const member = memberSchema(schema, key);
    const node = member && below.get(member);
    if (!node) continue;
    const old = isJsonObject(part.old) ? own(part.old, key) : undefined;
    check(node, partOf(part, part.field ? memberStep(schema, key) : key, object[key], old), walk);
  }
}

/** Only the items of a `map` list can be told to be the same as before. */
function checkItems({ schema, below }: RuleNode, list: readonly unknown[], part: Part, walk: Walk): void {
  const node = schema.items && below.get(schema.items);
  if (!node) return;
  const keys = schema["x-kubernetes-list-map-keys"];
  const identify = (item: unknown): string => (keys ? JSON.stringify(keysOf(item, keys)) : "");
  const oldItems = keys && Array.isArray(part.old) ? part.old : [];
  const before = new Map(oldItems.toReversed().map((item) => [identify(item), item]));
  for (const [index, item] of list.entries()) {
    check(node, partOf(part, `[${index}]`, item, before.get(identify(item))), walk);
  }
}

/** A part without an old value of its own is unchanged if the nearest one above it is. */
function partOf(whole: Part, step: string, value: unknown, old: unknown): Part {
  const isUnchanged = whole.isUnchanged && old !== undefined ? comparison(value, old) : whole.isUnchanged;
  return { value, old, field: whole.field + step, isUnchanged };
}

function comparison(value: unknown, old: unknown): () => boolean {
  let isSame: boolean | undefined;
  return () => (isSame ??= equalJson(value, old));
}
