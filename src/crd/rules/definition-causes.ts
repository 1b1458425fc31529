// Whether a definition's rules compile, can apply where they stand, and hold for its defaults.
import { Budget as CostBudget } from "../../cel/index.ts";
import { type Causes, invalidValue } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { fieldsOf } from "../schema/structural.ts";
import { type CompiledRule, compileRules, type RuleNode } from "./compilation.ts";
import { checkRules, OBJECT_COST_LIMIT } from "./enforcement.ts";

interface Place {
  readonly node: RuleNode;
  readonly at: string;
  /** The list above whose items cannot be matched with the old ones, if there is one. */
  readonly unkeyedList?: string | undefined;
}

/** The schema must be structural. */
export function definedRuleCauses(root: OpenApiSchema, at: string): Causes {
  const places = [...placesBelow({ node: compileRules(root), at })];
  const causes = places.flatMap((place) => [...placeCauses(place)]);
  return causes.length > 0 ? causes : defaultCauses(places);
}

function* placesBelow(place: Place): Iterable<Place> {
  yield place;
  const { schema, below } = place.node;
  const hidesOld = schema.type === "array" && schema["x-kubernetes-list-type"] !== "map";
  const unkeyedList = place.unkeyedList ?? (hidesOld ? place.at : undefined);
  for (const [child, at] of fieldsOf(schema, place.at)) {
    const node = below.get(child);
    if (node) yield* placesBelow({ node, at, unkeyedList });
  }
}

function* placeCauses({ node, at, unkeyedList }: Place): Causes {
  const field = `${at}.x-kubernetes-validations`;
  if (node.rules.length > 0 && !node.isTyped) {
    return yield { reason: "InternalError", field, message: "a rule needs the schema to give its value a type" };
  }
  for (const [index, rule] of node.rules.entries()) yield* ruleCauses(rule, `${field}[${index}]`, unkeyedList);
}

function* ruleCauses({ source, check, message, isTransition }: CompiledRule, at: string, unkeyedList?: string): Causes {
  if (check instanceof Error) yield invalidValue(`${at}.rule`, source.rule, `compilation failed: ${check.message}`);
  else if (message instanceof Error) {
    yield invalidValue(`${at}.messageExpression`, source.messageExpression, `compilation failed: ${message.message}`);
  }
  if (isTransition && unkeyedList) {
    yield invalidValue(
      `${at}.rule`,
      source.rule,
      `there is no oldSelf in ${unkeyedList}, which is no list of type map`,
    );
  }
  if (!isTransition && source.optionalOldSelf !== undefined) {
    yield invalidValue(`${at}.optionalOldSelf`, source.optionalOldSelf, "only a rule that uses oldSelf can have it");
  }
}

/** A default must pass when it stays as it is, and when it is new. */
function* defaultCauses(places: readonly Place[]): Causes {
  const budget = new CostBudget(OBJECT_COST_LIMIT);
  for (const { node, at } of places) {
    const [value, field] = [node.schema.default, `${at}.default`];
    const kept = checkRules(node, { value, old: value, field }, budget).causes;
    yield* kept.length > 0 ? kept : checkRules(node, { value, old: undefined, field }, budget).causes;
    if (budget.exhausted) return;
  }
}
