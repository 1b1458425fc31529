// Validates a CRD's rules: each must compile, be allowed where it stands, and hold for the schema's defaults.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.
import { Budget } from "../../cel/index.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { childSchemasOf } from "../schema/structural.ts";
import { type CompiledRule, compileRules, type RuleNode } from "./compilation.ts";
import { evaluateRules, MAX_COST_PER_OBJECT } from "./evaluation.ts";

interface LocatedNode {
  readonly node: RuleNode;
  readonly path: string;
  /** The path of an enclosing list whose items cannot be correlated with the old ones, if there is one. */
  readonly uncorrelatableList?: string | undefined;
}

/** The schema must be structural. */
export function validateSchemaRules(root: OpenApiSchema, path: string): Causes {
  const nodes = [...walkNodes({ node: compileRules(root), path })];
  const causes = nodes.flatMap((located) => [...validateNode(located)]);
  return causes.length > 0 ? causes : validateDefaults(nodes);
}

function* walkNodes(located: LocatedNode): Iterable<LocatedNode> {
  yield located;
  const { schema, children: below } = located.node;
  const isUncorrelatable = schema.type === "array" && schema["x-kubernetes-list-type"] !== "map";
  const uncorrelatableList = located.uncorrelatableList ?? (isUncorrelatable ? located.path : undefined);
  for (const [child, path] of childSchemasOf(schema, located.path)) {
    const node = below.get(child);
    if (node) yield* walkNodes({ node, path, uncorrelatableList });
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
