// How a library declares a function's signature, implementation and cost.
import type { Budget } from "../budget.ts";
import { type CelType, namedType } from "../types.ts";
import type { Value } from "../values.ts";

type Run = (args: readonly Value[], budget: Budget) => Value;

/** What is known of an argument at compile time, if it is a literal. */
interface LiteralInfo {
  readonly constant?: Value;
  readonly itemTypes?: readonly CelType[];
}

/**
 * One signature of a function. The compiler charges for reading the string arguments. `run` must charge for any further
 * work, and must do so before it builds a result that is larger than its arguments.
 */
export interface Overload {
  /** A method's name starts with a dot, and its receiver is the first parameter. */
  readonly name: string;
  readonly parameters: readonly CelType[];
  readonly result: CelType;
  readonly run: Run;
  /** If set, the compiler charges nothing for the arguments, and `run` charges for all that it reads. */
  readonly chargesItself?: boolean;
  /** Sees the literal arguments at compile time. It may throw a CelError, or give a faster `run`. */
  readonly prepare?: (args: readonly LiteralInfo[], budget: Budget) => Run | undefined;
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

export function withOwnCost(plain: Overload): Overload {
  return { ...plain, chargesItself: true };
}

/** Adds a fixed cost to each call of a slow function, such as one that parses. */
export function withFixedCost(units: number, plain: Overload): Overload {
  const run: Run = (args, budget) => {
    budget.spend(units);
    return plain.run(args, budget);
  };
  return { ...plain, run };
}

/** Evaluates a function of one literal argument at compile time, so that its errors are compile errors. */
export function withConstantFolding(plain: Overload): Overload {
  const prepare: Overload["prepare"] = ([literal], budget) => {
    if (literal?.constant === undefined) return undefined;
    const value = plain.run([literal.constant], budget);
    return () => value;
  };
  return { ...plain, prepare };
}
