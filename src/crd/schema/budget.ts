import { type Causes, forbiddenField } from "../../model/causes.ts";

/** A step is about the work of looking at one value. */
const MOST_STEPS = 4_000_000;
export const MOST_CAUSES = 100;

class Spent extends Error {}

/** Schemas and objects both come from users, and the cost of a check is the product of their sizes. */
export class Budget {
  #steps = MOST_STEPS;

  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new Spent();
  }
}

/** The causes that `check` finds. A check that costs too much refuses what it was checking. */
export function withinBudget(field: string, check: (budget: Budget) => Causes): Causes {
  const causes = [];
  try {
    for (const cause of check(new Budget())) if (causes.push(cause) === MOST_CAUSES) break;
  } catch (thrown) {
    if (!(thrown instanceof Spent)) throw thrown;
    return [forbiddenField(field, "checking this takes too much work: make the schema simpler or the value smaller")];
  }
  return causes;
}
