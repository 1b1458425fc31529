// Compiles and evaluates the `matchConditions` of webhooks and policies. Import this lazily: it loads CEL.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions.
import { type Bindings, Budget, CelCompileError, CelError, compile, type Program, types } from "../../cel/index.ts";
import type { MatchCondition } from "../../model/types/admission.ts";
import { CONDITION_VARIABLES, type VariableTypes } from "./cel-variables.ts";

/** Whether all conditions are true, or the error that left this unknown. The failure policy then decides. */
export type MatchResult = boolean | { readonly failure: string };

const MAX_COST = 2_500_000;

/** Keyed by the stored condition, so that a program is collected when its object is replaced. */
const programs = new WeakMap<MatchCondition, Program>();

/** A false condition wins over one that fails. Programs are cached, so a condition's `variables` must never vary. */
export async function evaluateMatchConditions(
  conditions: readonly MatchCondition[],
  bindings: Bindings,
  variables: VariableTypes = CONDITION_VARIABLES,
): Promise<MatchResult> {
  const budget = new Budget(MAX_COST);
  let failure: string | undefined;
  for (const condition of conditions) {
    try {
      if ((await compileCached(condition, variables).evaluate(bindings, budget)) === false) return false;
    } catch (thrown) {
      if (!(thrown instanceof CelError || thrown instanceof CelCompileError)) throw thrown;
      failure ??= `the match condition ${JSON.stringify(condition.name)} failed: ${thrown.message}`;
    }
  }
  return failure === undefined || { failure };
}

/** Returns the condition's compile error, if it has one. */
export function conditionProblem(
  condition: MatchCondition,
  variables: VariableTypes = CONDITION_VARIABLES,
): string | undefined {
  try {
    compileCached(condition, variables);
    return undefined;
  } catch (thrown) {
    if (thrown instanceof CelCompileError) return thrown.message;
    throw thrown;
  }
}

function compileCached(condition: MatchCondition, variables: VariableTypes): Program {
  const program = programs.get(condition) ?? compile(condition.expression, { variables, result: types.bool });
  programs.set(condition, program);
  return program;
}
