// The functions on lists, maps, sets and optionals.
// Upstream: k8s.io/apiserver/pkg/cel/library/lists.go.
import type { Budget } from "../budget.ts";
import { compare, contains, equal } from "../comparison.ts";
import { fail } from "../errors.ts";
import { type CelType, types } from "../types.ts";
import { CelMap, Duration, isList, noOverload, Optional, textLength, typeNameOf, Uint, type Value } from "../values.ts";
import { OPERATORS, ORDERED } from "./operators.ts";
import { A, B, type Overload, overload, withOwnCost } from "./overload.ts";

const { bool, double, duration, int, list, map, optional, uint } = types;
const ZEROS = new Map<CelType, Value>([
  [int, 0n],
  [uint, new Uint(0n)],
  [double, 0],
  [duration, new Duration(0n)],
]);

function compareCharged(a: Value, b: Value, budget: Budget): number {
  budget.spend(1 + (textLength(a) + textLength(b)) / 10);
  return compare(a, b);
}

function findExtreme(items: readonly Value[], direction: number, budget: Budget): Value {
  if (items.length === 0) fail("an empty list has no least or greatest item");
  return items.reduce((best, item) => (compareCharged(item, best, budget) * direction > 0 ? item : best));
}

function sum(items: readonly Value[], zero: Value, budget: Budget): Value {
  const name = typeNameOf(items[0] ?? zero);
  const [type, start] = [...ZEROS].find(([each]) => each.name === name) ?? noOverload("sum", items);
  const add = OPERATORS.find((each) => each.name === "+" && each.parameters.every((side) => side === type));
  budget.spend(items.length);
  return items.reduce<Value>(
    (total, item) => (add && typeNameOf(item) === name ? add.run([total, item], budget) : noOverload("+", total, item)),
    start,
  );
}

function containsAll(whole: readonly Value[], part: readonly Value[], budget: Budget): boolean {
  return part.every((item) => contains(whole, item, budget));
}

function isZero(value: Value, budget: Budget): boolean {
  if (value instanceof CelMap) return value.keys(budget).length === 0;
  if (isList(value) || value instanceof Uint8Array) return value.length === 0;
  return value instanceof Uint || value instanceof Duration ? value.identity === 0n : !value;
}

function unwrapOptionals(items: readonly Value[], budget: Budget): Value[] {
  budget.spend(items.length);
  return items.flatMap((item) => (item instanceof Optional ? item.identity : noOverload("unwrap", item)));
}

export const COLLECTIONS: Overload[] = [
  ...["size", ".size"].flatMap((name) => [
    overload(name, [list(A)], int, ([items]) => BigInt(items.length)),
    overload(name, [map(A, B)], int, ([entries], budget) => BigInt(entries.keys(budget).length)),
  ]),
  ...ORDERED.flatMap((type) => [
    overload(".min", [list(type)], type, ([items], budget) => findExtreme(items, -1, budget)),
    overload(".max", [list(type)], type, ([items], budget) => findExtreme(items, 1, budget)),
    overload(".isSorted", [list(type)], bool, ([items], budget) =>
      items.every((item, i) => i === 0 || compareCharged(items[i - 1] ?? null, item, budget) <= 0),
    ),
  ]),
  ...[...ZEROS].map(([type, zero]) => overload(".sum", [list(type)], type, ([all], budget) => sum(all, zero, budget))),
  overload(".indexOf", [list(A), A], int, ([items, wanted], budget) =>
    BigInt(items.findIndex((item) => equal(item, wanted, budget))),
  ),
  overload(".lastIndexOf", [list(A), A], int, ([items, wanted], budget) =>
    BigInt(items.findLastIndex((item) => equal(item, wanted, budget))),
  ),
  overload("sets.contains", [list(A), list(A)], bool, ([a, b], budget) => containsAll(a, b, budget)),
  overload(
    "sets.equivalent",
    [list(A), list(A)],
    bool,
    ([a, b], budget) => containsAll(a, b, budget) && containsAll(b, a, budget),
  ),
  overload(
    "sets.intersects",
    [list(A), list(A)],
    bool,
    ([a, b], budget) => b.length > 0 && a.some((item) => contains(b, item, budget)),
  ),
  overload(".first", [list(A)], optional(A), ([items]) => new Optional(items[0])),
  overload(".last", [list(A)], optional(A), ([items]) => new Optional(items.at(-1))),
  overload("optional.none", [], optional(A), () => new Optional()),
  withOwnCost(overload("optional.of", [A], optional(A), ([value]) => new Optional(value))),
  overload(
    "optional.ofNonZeroValue",
    [A],
    optional(A),
    ([a], budget) => new Optional(isZero(a, budget) ? undefined : a),
  ),
  overload("optional.unwrap", [list(optional(A))], list(A), ([items], budget) => unwrapOptionals(items, budget)),
  overload(".unwrapOpt", [list(optional(A))], list(A), ([items], budget) => unwrapOptionals(items, budget)),
  overload(".hasValue", [optional(A)], bool, ([{ value }]) => value !== undefined),
  overload(".value", [optional(A)], A, ([{ value }]) => (value === undefined ? fail("the optional is empty") : value)),
];
