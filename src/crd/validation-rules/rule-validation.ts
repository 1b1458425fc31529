// Validates a CRD's rules: each must compile, be allowed where it stands, be within the estimated cost, and hold for the
// schema's defaults.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.

import { times } from "../../cel/estimate/sizes.ts";
import { Budget } from "../../cel/index.ts";
import { type Causes, forbiddenField, invalidValue } from "../../model/causes.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { childSchemasOf } from "../schema/structural.ts";
import { type CompiledRule, compileRules, type RuleNode } from "./compilation.ts";
import { evaluateRules, MAX_COST_PER_OBJECT } from "./evaluation.ts";
import { maxChildren, maxPerRequest, SchemaBoundsIndex } from "./schema-bounds.ts";

interface LocatedNode {
  readonly node: RuleNode;
  readonly path: string;
  /** How many values one object can have here, if the enclosing lists and maps all have a limit. */
  readonly maxValues: number | undefined;
  /** The path of an enclosing list whose items cannot be correlated with the old ones, if there is one. */
  readonly uncorrelatableList?: string | undefined;
}

const MAX_ESTIMATED_COST = 10_000_000;
const MAX_ESTIMATED_SCHEMA_COST = 100_000_000;
const COSTLIEST_NAMED = 4;

/** The schema must be structural. `stored` has the schemas that an update replaces. */
export function validateSchemaRules(root: OpenApiSchema, path: string, stored: readonly OpenApiSchema[]): Causes {
  const { nodes, estimates } = examine(root, path);
  const causes = nodes.flatMap((located) => [...validateNode(located)]);
  causes.push(...validateCosts(estimates, path, () => stored.map((each) => examine(each, path).estimates)));
  return causes.length > 0 ? causes : validateDefaults(nodes);
}

function examine(root: OpenApiSchema, path: string): { nodes: LocatedNode[]; estimates: Estimate[] } {
  const bounds = new SchemaBoundsIndex(root);
  const nodes = [...walkNodes({ node: compileRules(root, bounds), path, maxValues: 1 })];
  return { nodes, estimates: nodes.flatMap((located) => [...estimateCosts(located, bounds)]) };
}

function* walkNodes(located: LocatedNode): Iterable<LocatedNode> {
  yield located;
  const { schema, children: below } = located.node;
  const isUncorrelatable = schema.type === "array" && schema["x-kubernetes-list-type"] !== "map";
  const uncorrelatableList = located.uncorrelatableList ?? (isUncorrelatable ? located.path : undefined);
  const each = maxChildren(schema);
  const maxValues = each === undefined || located.maxValues === undefined ? undefined : times(each, located.maxValues);
  for (const [child, path] of childSchemasOf(schema, located.path)) {
    const node = below.get(child);
    if (node) yield* walkNodes({ node, path, maxValues, uncorrelatableList });
  }
}

function* validateNode({ node, path, uncorrelatableList }: LocatedNode): Causes {
  const field = `${path}.x-kubernetes-validations`;
  if (node.rules.length > 0 && !node.isTyped) {
    return yield { reason: "InternalError", field, message: "a rule needs the schema to give its value a type" };
  }
  for (const [index, rule] of node.rules.entries()) yield* validateRule(rule, `${field}[${index}]`, uncorrelatableList);
}

function* validateRule(
  { source, check, message, isTransition }: CompiledRule,
  path: string,
  uncorrelatableList?: string,
): Causes {
  if (check instanceof Error) yield invalidValue(`${path}.rule`, source.rule, `compilation failed: ${check.message}`);
  else if (message instanceof Error) {
    yield invalidValue(`${path}.messageExpression`, source.messageExpression, `compilation failed: ${message.message}`);
  }
  if (isTransition && uncorrelatableList) {
    yield invalidValue(
      `${path}.rule`,
      source.rule,
      `there is no oldSelf in ${uncorrelatableList}, which is not a list of type map`,
    );
  }
  if (!isTransition && source.optionalOldSelf !== undefined) {
    yield invalidValue(`${path}.optionalOldSelf`, source.optionalOldSelf, "only a rule that uses oldSelf can have it");
  }
}

interface Estimate {
  readonly field: string;
  readonly subject: "rule" | "messageExpression";
  readonly cost: number;
}

/** A rule runs once for each value. A message is counted once, however often its rule may fail. */
function* estimateCosts({ node, path, maxValues }: LocatedNode, index: SchemaBoundsIndex): Iterable<Estimate> {
  const bounds = index.of(node.schema);
  if (!bounds) return;
  for (const [position, { check, message }] of node.rules.entries()) {
    if (check instanceof Error) continue;
    const at = `${path}.x-kubernetes-validations[${position}]`;
    yield {
      field: `${at}.rule`,
      subject: "rule",
      cost: times(check.estimatedCost ?? 0, maxValues ?? maxPerRequest(bounds)),
    };
    if (message && !(message instanceof Error))
      yield { field: `${at}.messageExpression`, subject: "messageExpression", cost: message.estimatedCost ?? 0 };
  }
}

/** What is stored over a budget may stay so, as long as no single expression gets worse. */
function* validateCosts(estimates: readonly Estimate[], path: string, estimateStored: () => Estimate[][]): Causes {
  const costly = estimates.filter(({ cost }) => cost > MAX_ESTIMATED_COST);
  const total = totalOf(estimates);
  if (costly.length === 0 && total <= MAX_ESTIMATED_SCHEMA_COST) return;
  const stored = estimateStored();
  const tolerated = new Map<string, number>();
  for (const { field, cost } of stored.flat()) tolerated.set(field, Math.max(cost, tolerated.get(field) ?? 0));
  for (const { field, subject, cost } of costly) {
    if (cost > (tolerated.get(field) ?? 0))
      yield overBudget(field, `estimated ${subject} cost`, cost / MAX_ESTIMATED_COST);
  }
  if (total <= MAX_ESTIMATED_SCHEMA_COST || stored.some((each) => totalOf(each) > MAX_ESTIMATED_SCHEMA_COST)) return;
  const notable = estimates.filter(({ cost }) => cost >= MAX_ESTIMATED_SCHEMA_COST / 100);
  for (const { field } of notable.sort((a, b) => b.cost - a.cost).slice(0, COSTLIEST_NAMED))
    yield forbiddenField(field, "is among the costliest rules of a schema that is over its budget");
  yield overBudget(path, "estimated rule cost total", total / MAX_ESTIMATED_SCHEMA_COST);
}

function totalOf(estimates: readonly Estimate[]): number {
  return estimates.reduce((sum, { cost }) => sum + cost, 0);
}

function overBudget(field: string, what: string, factor: number): StatusCause {
  const shown = factor > 100 ? "more than 100" : factor.toFixed(factor < 1.5 ? 6 : 1);
  const advice =
    "simplify the rule, or add maxItems, maxProperties and maxLength to what it reads and to what encloses it";
  return forbiddenField(field, `${what} exceeds budget by factor of ${shown}x: ${advice}`);
}

/** A default must pass both as an unchanged value and as a new one. */
function* validateDefaults(nodes: readonly LocatedNode[]): Causes {
  const budget = new Budget(MAX_COST_PER_OBJECT);
  for (const { node, path } of nodes) {
    const [value, field] = [node.schema.default, `${path}.default`];
    const kept = evaluateRules(node, { value, old: value, field }, budget).causes;
    yield* kept.length > 0 ? kept : evaluateRules(node, { value, old: undefined, field }, budget).causes;
    if (budget.exhausted) return;
  }
}
