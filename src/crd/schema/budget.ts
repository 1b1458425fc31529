// Bounds the work of validating a schema or a custom resource, and the number of errors that are reported.
import { type Causes, forbiddenField } from "../../model/causes.ts";
import { TooSlowError } from "../../registry/strategy.ts";

/** A step is about the work of looking at one value. */
const MAX_STEPS = 4_000_000;
const MAX_QUICK_STEPS = 50_000;
export const MAX_CAUSES = 100;

class BudgetExceededError extends Error {}

/** Schemas and objects both come from users, and the cost of a check is the product of their sizes. */
export class StepBudget {
  #steps: number;

  constructor(steps = MAX_STEPS) {
    this.#steps = steps;
  }

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new BudgetExceededError();
  }
}

/** Returns the causes that `check` finds. If it exceeds the budget, the value is rejected with a single cause. */
export function withinBudget(field: string, check: (budget: StepBudget) => Causes, mustBeQuick = false): Causes {
  const causes = [];
  try {
    for (const cause of check(new StepBudget(mustBeQuick ? MAX_QUICK_STEPS : MAX_STEPS)))
      if (causes.push(cause) === MAX_CAUSES) break;
  } catch (thrown) {
    if (!(thrown instanceof BudgetExceededError)) throw thrown;
    if (mustBeQuick) throw new TooSlowError();
    return [forbiddenField(field, "checking this takes too much work: make the schema simpler or the value smaller")];
  }
  return causes;
}
