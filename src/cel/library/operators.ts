// The arithmetic, comparison and membership operators.

import { concatBytes } from "../bytes.ts";
import { compare, contains, equal } from "../comparison.ts";
import { fail } from "../errors.ts";
import { type CelType, types } from "../types.ts";
import { checkedInt, Duration, LIST_OPERATORS, Timestamp, Uint } from "../values.ts";
import { A, B, type Overload, overload, withOwnCost } from "./overload.ts";

const { bool, bytes, double, duration, int, list, map, string, timestamp, uint } = types;
const NUMBERS: CelType[] = [int, uint, double];
export const ORDERED: CelType[] = [...NUMBERS, bool, string, bytes, duration, timestamp];

function ordering(name: string, holds: (order: number) => boolean): Overload[] {
  return ORDERED.flatMap((left) =>
    (NUMBERS.includes(left) ? NUMBERS : [left]).map((right) =>
      overload(name, [left, right], bool, ([a, b]) => holds(compare(a, b))),
    ),
  );
}

function integerArithmetic(name: string, apply: (a: bigint, b: bigint) => bigint): Overload[] {
  return [
    overload(name, [int, int], int, ([a, b]) => checkedInt(apply(a, b))),
    overload(name, [uint, uint], uint, ([a, b]) => new Uint(apply(a.identity, b.identity))),
  ];
}

export const OPERATORS: Overload[] = [
  withOwnCost(overload("==", [A, A], bool, ([a, b], budget) => equal(a, b, budget))),
  withOwnCost(overload("!=", [A, A], bool, ([a, b], budget) => !equal(a, b, budget))),
  ...ordering("<", (order) => order < 0),
  ...ordering("<=", (order) => order <= 0),
  ...ordering(">", (order) => order > 0),
  ...ordering(">=", (order) => order >= 0),
  overload("in", [A, list(A)], bool, ([item, items], budget) => contains(items, item, budget)),
  overload("in", [A, map(A, B)], bool, ([key, entries], budget) => entries.get(key, budget) !== undefined),
  overload("!", [bool], bool, ([a]) => !a),
  overload("-", [int], int, ([a]) => checkedInt(-a)),
  overload("-", [double], double, ([a]) => -a),
  ...integerArithmetic("+", (a, b) => a + b),
  ...integerArithmetic("-", (a, b) => a - b),
  ...integerArithmetic("*", (a, b) => a * b),
  ...integerArithmetic("/", (a, b) => (b === 0n ? fail("division by zero") : a / b)),
  ...integerArithmetic("%", (a, b) => (b === 0n ? fail("modulus by zero") : a - checkedQuotient(a, b) * b)),
  overload("+", [double, double], double, ([a, b]) => a + b),
  overload("-", [double, double], double, ([a, b]) => a - b),
  overload("*", [double, double], double, ([a, b]) => a * b),
  overload("/", [double, double], double, ([a, b]) => a / b),
  overload("+", [string, string], string, ([a, b]) => a + b),
  overload("+", [bytes, bytes], bytes, ([a, b]) => concatBytes(a, b)),
  overload("+", [list(A), list(A)], list(A), ([a, b], budget) => {
    budget.spend((a.length + b.length) / 2);
    return LIST_OPERATORS.get(a)?.plus(b, budget) ?? a.concat(b);
  }),
  overload("+", [duration, duration], duration, ([a, b]) => new Duration(a.identity + b.identity)),
  overload("+", [timestamp, duration], timestamp, ([a, b]) => new Timestamp(a.identity + b.identity)),
  overload("+", [duration, timestamp], timestamp, ([a, b]) => new Timestamp(a.identity + b.identity)),
  overload("-", [duration, duration], duration, ([a, b]) => new Duration(a.identity - b.identity)),
  overload("-", [timestamp, duration], timestamp, ([a, b]) => new Timestamp(a.identity - b.identity)),
  overload("-", [timestamp, timestamp], duration, ([a, b]) => new Duration(a.identity - b.identity)),
];

/** The minimum int modulo -1 overflows, as its quotient does. */
function checkedQuotient(a: bigint, b: bigint): bigint {
  return b === -1n ? checkedInt(-a) : a / b;
}
