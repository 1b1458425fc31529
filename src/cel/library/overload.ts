import type { Budget } from "../budget.ts";
import { type CelType, namedType } from "../types.ts";
import type { Value } from "../values.ts";

type Run = (args: readonly Value[], budget: Budget) => Value;

/** What is known of an argument at compile time, if it is a literal. */
interface Known {
  readonly constant?: Value;
  readonly itemTypes?: readonly CelType[];
}

/**
 * One signature of a function. The caller pays for reading the strings among the arguments; `run` pays for any more
 * work than that, and before it makes a result that is larger than they are.
 */
export interface Overload {
  /** A method's name starts with a dot, and its receiver is the first parameter. */
  readonly name: string;
  readonly parameters: readonly CelType[];
  readonly result: CelType;
  readonly run: Run;
  /** `run` pays for all that it reads. */
  readonly chargesItself?: boolean;
  /** Sees the literal arguments at compile time. It may throw a CelError, or give a faster `run`. */
  readonly prepare?: (args: readonly Known[], budget: Budget) => Run | undefined;
}

type Arguments<P> = { [I in keyof P]: P[I] extends CelType<infer T> ? T : never };

export const A: CelType = namedType("$A");
export const B: CelType = namedType("$B");

export function overload<const P extends readonly CelType[], R extends Value>(
  name: string,
  parameters: P,
  result: CelType<R>,
  run: (args: Arguments<P>, budget: Budget) => NoInfer<R>,
): Overload {
  return { name, parameters, result, run: run as Run };
}

export function chargingItself(plain: Overload): Overload {
  return { ...plain, chargesItself: true };
}

/** For a function that takes as long as so many steps, such as one that parses. */
export function costing(units: number, plain: Overload): Overload {
  const run: Run = (args, budget) => {
    budget.spend(units);
    return plain.run(args, budget);
  };
  return { ...plain, run };
}

/** For a function of one argument: if that is a literal, its errors are found at compile time. */
export function foldingLiteral(plain: Overload): Overload {
  const prepare: Overload["prepare"] = ([literal], budget) => {
    if (literal?.constant === undefined) return undefined;
    const value = plain.run([literal.constant], budget);
    return () => value;
  };
  return { ...plain, prepare };
}
