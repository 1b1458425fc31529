// The match conditions of webhooks and policies. Import this lazily: it loads CEL.
import { type Bindings, Budget, CelCompileError, CelError, compile, type Program, types } from "../cel/index.ts";
import type { MatchCondition } from "../model/types/admission.ts";
import { CONDITION_VARIABLES, type Variables } from "./expressions.ts";

/** Whether all conditions hold, or why that is not known, which leaves it to the failure policy. */
export type ConditionsVerdict = boolean | { readonly failure: string };

const MOST_COST = 2_500_000;

/** By the stored condition itself, so a program goes when its object is replaced. */
const programs = new WeakMap<MatchCondition, Program>();

/** A false condition decides, even beside one that fails. A condition must always come with the same `variables`. */
export async function evaluateConditions(
  conditions: readonly MatchCondition[],
  bindings: Bindings,
  variables: Variables = CONDITION_VARIABLES,
): Promise<ConditionsVerdict> {
  const budget = new Budget(MOST_COST);
  let failure: string | undefined;
  for (const condition of conditions) {
    try {
      if ((await programOf(condition, variables).evaluate(bindings, budget)) === false) return false;
    } catch (thrown) {
      if (!(thrown instanceof CelError || thrown instanceof CelCompileError)) throw thrown;
      failure ??= `the match condition ${JSON.stringify(condition.name)} failed: ${thrown.message}`;
    }
  }
  return failure === undefined || { failure };
}

/** Why the condition would be refused, if it would. */
export function conditionProblem(
  condition: MatchCondition,
  variables: Variables = CONDITION_VARIABLES,
): string | undefined {
  try {
    programOf(condition, variables);
    return undefined;
  } catch (thrown) {
    if (thrown instanceof CelCompileError) return thrown.message;
    throw thrown;
  }
}

function programOf(condition: MatchCondition, variables: Variables): Program {
  const program = programs.get(condition) ?? compile(condition.expression, { variables, result: types.bool });
  programs.set(condition, program);
  return program;
}
