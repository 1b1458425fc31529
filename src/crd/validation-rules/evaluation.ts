// Evaluates a schema's validation rules on a value. Each rule sees its part of the value as `self`, and that part
// before the write as `oldSelf`.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/validation.go.

import { equalJson, isJsonObject, type JsonObject, own } from "../../base/json.ts";
import { type Bindings, Budget, CelCostError, CelError } from "../../cel/index.ts";
import { usableMessage } from "../../cel/message-expression.ts";
import { forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema, SchemaRule } from "../../model/types/crd.ts";
import { TooSlowError } from "../../registry/strategy.ts";
import { MAX_CAUSES } from "../schema/budget.ts";
import { pickMapKeys } from "../schema/value-keywords.ts";
import { NO_FIELD } from "../schema/value-validation.ts";
import { type CompiledRule, compileRules, type RuleNode } from "./compilation.ts";
import { memberStep, resolveFieldPath } from "./rule-fields.ts";

export const MAX_COST_PER_OBJECT = 10_000_000;
const MAX_QUICK_COST = 50_000;

export interface RuleResults {
  readonly causes: StatusCause[];
  /** Failures of values that the write does not change. Ratcheting turns them into warnings. */
  readonly ratcheted: StatusCause[];
}

interface CorrelatedValue {
  readonly value: unknown;
  readonly old: unknown;
  readonly field: string;
  /** If this is absent, no failure is ratcheted. */
  readonly isUnchanged?: (() => boolean) | undefined;
}

interface Walk extends RuleResults {
  readonly budget: Budget;
  outOfBudget: boolean;
}

const cache = new WeakMap<OpenApiSchema, RuleNode>();

export function evaluateObjectRules(
  schema: OpenApiSchema,
  object: KubeObject,
  old: KubeObject | undefined,
  mustBeQuick: boolean,
): RuleResults {
  const root = cache.get(schema) ?? compileRules(schema);
  cache.set(schema, root);
  const current = { value: object, old, field: "", isUnchanged: old && lazyEquals(object, old) };
  const budget = new Budget(mustBeQuick ? MAX_QUICK_COST : MAX_COST_PER_OBJECT);
  const results = evaluateRules(root, current, budget);
  if (mustBeQuick && budget.exhausted) throw new TooSlowError();
  return results;
}

export function evaluateRules(node: RuleNode, current: CorrelatedValue, budget: Budget): RuleResults {
  const walk: Walk = { causes: [], ratcheted: [], budget, outOfBudget: false };
  checkNode(node, current, walk);
  return walk;
}

function checkNode(node: RuleNode, current: CorrelatedValue, walk: Walk): void {
  const { value } = current;
  if (value === undefined || value === null || shouldStop(walk)) return;
  for (const rule of node.rules) if (!shouldStop(walk)) checkRule(rule, node.schema, current, walk);
  if (node.children.size === 0) return;
  if (Array.isArray(value)) checkItems(node, value, current, walk);
  else if (isJsonObject(value)) checkMembers(node, value, current, walk);
}

function shouldStop({ outOfBudget, causes }: Walk): boolean {
  return outOfBudget || causes.length >= MAX_CAUSES;
}

function checkRule(rule: CompiledRule, schema: OpenApiSchema, current: CorrelatedValue, walk: Walk): void {
  const { check: program, isTransition, source } = rule;
  const bindings: Bindings = { self: current.value, oldSelf: current.old ?? undefined };
  if (isTransition && bindings.oldSelf === undefined && !source.optionalOldSelf) return;
  if (program instanceof Error) {
    walk.causes.push(
      invalidValue(
        current.field,
        undefined,
        `a rule of the CustomResourceDefinition does not compile: ${program.message}`,
      ),
    );
    return;
  }
  try {
    if (program.evaluate(bindings, walk.budget) === true) return;
    const found = !isTransition && current.isUnchanged?.() ? walk.ratcheted : walk.causes;
    if (found.length < MAX_CAUSES) found.push(failedRuleCause(rule, schema, current.field, bindings, walk.budget));
  } catch (thrown) {
    if (!(thrown instanceof CelError)) throw thrown;
    walk.outOfBudget = thrown instanceof CelCostError;
    walk.causes.push(ruleErrorCause(source, current.field, thrown));
  }
}

function checkMembers(
  { schema, children: below }: RuleNode,
  object: JsonObject,
  current: CorrelatedValue,
  walk: Walk,
): void {
  for (const key of Object.keys(object)) {
    const member = memberSchema(schema, key);
    const node = member && below.get(member);
    if (!node) continue;
    const old = isJsonObject(current.old) ? own(current.old, key) : undefined;
    checkNode(node, correlateChild(current, current.field ? memberStep(schema, key) : key, object[key], old), walk);
  }
}

/** Only the items of a `map` list can be correlated with the old ones. */
function checkItems(
  { schema, children: below }: RuleNode,
  list: readonly unknown[],
  current: CorrelatedValue,
  walk: Walk,
): void {
  const node = schema.items && below.get(schema.items);
  if (!node) return;
  const keys = schema["x-kubernetes-list-map-keys"];
  const identify = (item: unknown): string => (keys ? JSON.stringify(pickMapKeys(item, keys)) : "");
  const oldItems = keys && Array.isArray(current.old) ? current.old : [];
  const before = new Map(oldItems.toReversed().map((item) => [identify(item), item]));
  for (const [index, item] of list.entries()) {
    checkNode(node, correlateChild(current, `[${index}]`, item, before.get(identify(item))), walk);
  }
}

/** A value with no correlated old value counts as unchanged if its nearest correlated ancestor is unchanged. */
function correlateChild(parent: CorrelatedValue, step: string, value: unknown, old: unknown): CorrelatedValue {
  const isUnchanged = parent.isUnchanged && old !== undefined ? lazyEquals(value, old) : parent.isUnchanged;
  return { value, old, field: parent.field + step, isUnchanged };
}

function lazyEquals(value: unknown, old: unknown): () => boolean {
  let isSame: boolean | undefined;
  return () => (isSame ??= equalJson(value, old));
}

/** Builds the cause for a rule that evaluated to false. */
function failedRuleCause(
  rule: CompiledRule,
  schema: OpenApiSchema,
  path: string,
  bindings: Bindings,
  budget: Budget,
): StatusCause {
  const { reason, fieldPath = "", message, rule: text } = rule.source;
  const subPath = resolveFieldPath(fieldPath, schema) ?? "";
  const field = (path ? path + subPath : subPath.replace(/^\./, "")) || NO_FIELD;
  const detail = evaluateMessage(rule, bindings, budget) ?? (message?.trim() || `failed rule: ${text.trim()}`);
  if (reason === "FieldValueForbidden") return forbiddenField(field, detail);
  if (reason === "FieldValueRequired") return required(field, detail);
  if (reason === "FieldValueDuplicate") return { reason, field, message: `Duplicate value: ${detail}` };
  return invalidValue(field, typeof bindings.self === "object" ? undefined : bindings.self, detail);
}

/** Builds the cause for a rule whose evaluation ended in an error. */
function ruleErrorCause({ rule, message }: SchemaRule, path: string, error: CelError): StatusCause {
  const rest = error instanceof CelCostError ? "; no further rule was run" : "";
  return invalidValue(
    path || NO_FIELD,
    undefined,
    `${error.message} evaluating rule: ${(message || rule).trim()}${rest}`,
  );
}

function evaluateMessage({ message }: CompiledRule, bindings: Bindings, budget: Budget): string | undefined {
  if (!message || message instanceof Error) return undefined;
  try {
    return usableMessage(message.evaluate(bindings, budget));
  } catch (thrown) {
    if (thrown instanceof CelError && !(thrown instanceof CelCostError)) return undefined;
    throw thrown;
  }
}
