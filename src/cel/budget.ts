// The runtime cost limits of CEL expressions.
// Upstream: k8s.io/apiserver/pkg/cel/library/cost.go.
import { CelCostError, Suspension } from "./errors.ts";

const MAX_EXPRESSION_COST = 1_000_000;
const ITEMS_PER_UNIT = 10;

/** The cost that a group of expressions may spend together. Each of them is also limited to 1,000,000 units. */
export class Budget {
  /** Set once an expression reads input that is not known in full. What it really costs is then not known either. */
  hasMetUnknown = false;
  readonly #total: number;
  #spent = 0;
  #spentByExpression = 0;

  constructor(total: number = MAX_EXPRESSION_COST) {
    this.#total = total;
  }

  /** Whether the total is used up, so that every further expression fails. */
  get exhausted(): boolean {
    return this.#spent > this.#total;
  }

  spend(units: number): void {
    const taken = Math.min(units, MAX_EXPRESSION_COST + 1 - this.#spentByExpression);
    this.#spent += taken;
    this.#spentByExpression += taken;
    if (this.#spentByExpression > MAX_EXPRESSION_COST)
      throw new CelCostError(`the expression exceeds its cost limit of ${MAX_EXPRESSION_COST}`);
    if (this.exhausted) throw new CelCostError(`the expressions exceed their shared cost limit of ${this.#total}`);
  }

  /** Charges for reading or copying this many characters, bytes or references. */
  spendOnLength(length: number): void {
    this.spend(length / ITEMS_PER_UNIT);
  }

  /**
   * Runs one expression, perhaps inside another. A suspended run is refunded, because it will be run and charged again.
   */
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
