import { CelCostError, Suspension } from "./errors.ts";

const EXPRESSION_LIMIT = 1_000_000;
const ITEMS_PER_UNIT = 10;

/** What a group of expressions may cost together. Each of them is also held to 1,000,000 units. */
export class Budget {
  readonly #total: number;
  #spent = 0;
  #spentByExpression = 0;

  constructor(total: number = EXPRESSION_LIMIT) {
    this.#total = total;
  }

  /** Whether the total is used up, so that every further expression fails. */
  get exhausted(): boolean {
    return this.#spent > this.#total;
  }

  spend(units: number): void {
    const taken = Math.min(units, EXPRESSION_LIMIT + 1 - this.#spentByExpression);
    this.#spent += taken;
    this.#spentByExpression += taken;
    if (this.#spentByExpression > EXPRESSION_LIMIT)
      throw new CelCostError(`the expression exceeds its cost limit of ${EXPRESSION_LIMIT}`);
    if (this.exhausted) throw new CelCostError(`the expressions exceed their shared cost limit of ${this.#total}`);
  }

  /** For reading or copying so many characters, bytes or references. */
  spendOnLength(length: number): void {
    this.spend(length / ITEMS_PER_UNIT);
  }

  /** Runs one expression, perhaps inside another. A suspended run is free, because its repetition is charged. */
  meter<T>(run: () => T): T {
    const outer = this.#spentByExpression;
    this.#spentByExpression = 0;
    try {
      return run();
    } catch (thrown) {
      if (thrown instanceof Suspension) this.#spent -= this.#spentByExpression;
      throw thrown;
    } finally {
      this.#spentByExpression = outer;
    }
  }
}
