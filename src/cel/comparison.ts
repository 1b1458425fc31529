// Equality and ordering of CEL values. Equality is charged as it recurses, since a small expression can build a huge
// value from shared parts.
import type { Budget } from "./budget.ts";
import { compareBytes, encodeUtf8 } from "./bytes.ts";
import { fail } from "./errors.ts";
import { equalIncomplete, Incomplete } from "./unknowns.ts";
import {
  CelMap,
  Duration,
  isList,
  LIST_OPERATORS,
  noOverload,
  Opaque,
  Timestamp,
  textLength,
  Uint,
  type Value,
} from "./values.ts";

function asNumber(value: Value): bigint | number | undefined {
  if (typeof value === "bigint" || typeof value === "number") return value;
  return value instanceof Uint ? value.identity : undefined;
}

export function sign<T extends bigint | number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** An integer that is compared with a double is converted to a double. */
function compareNumbers(a: bigint | number, b: bigint | number): number {
  if (typeof a === "bigint" && typeof b === "bigint") return sign(a, b);
  return Number.isNaN(a) || Number.isNaN(b) ? Number.NaN : sign(Number(a), Number(b));
}

export function equal(a: Value, b: Value, budget: Budget): boolean {
  budget.spend(0.5 + Math.min(textLength(a), textLength(b)) / 10);
  if (a instanceof Incomplete || b instanceof Incomplete) return equalIncomplete(a, b);
  const [x, y] = [asNumber(a), asNumber(b)];
  if (x !== undefined && y !== undefined) return compareNumbers(x, y) === 0;
  if (typeof a !== "object" || a === null) return a === b;
  const operators = isList(a) && LIST_OPERATORS.get(a);
  if (operators) return isList(b) && operators.equals(b, budget);
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, i) => equal(item, b[i] ?? null, budget));
  if (a instanceof CelMap) return b instanceof CelMap && equalMaps(a, b, budget);
  if (a instanceof Opaque)
    return b instanceof Opaque && a.typeName === b.typeName && equal(a.identity, b.identity, budget);
  return b instanceof Uint8Array && compareBytes(a, b) === 0;
}

function equalMaps(a: CelMap, b: CelMap, budget: Budget): boolean {
  const keys = a.keys(budget);
  if (keys.length !== b.keys(budget).length) return false;
  return keys.every((key) => {
    budget.spendOnLength(textLength(key));
    const other = b.get(key, budget);
    return other !== undefined && equal(a.get(key, budget) ?? null, other, budget);
  });
}

export function contains(list: readonly Value[], wanted: Value, budget: Budget): boolean {
  return list.some((item) => equal(item, wanted, budget));
}

/** UTF-16 has the order of code points, except for surrogates. */
function compareStrings(a: string, b: string): number {
  return /[\ud800-\udfff]/.test(a + b) ? compareBytes(encodeUtf8(a), encodeUtf8(b)) : sign(a, b);
}

/** Returns a negative number, zero or a positive number. Strings are ordered by code point. */
export function compare(a: Value, b: Value): number {
  const [x, y] = [asNumber(a), asNumber(b)];
  if (x !== undefined && y !== undefined) {
    const order = compareNumbers(x, y);
    return Number.isNaN(order) ? fail("NaN has no order") : order;
  }
  if (typeof a === "string" && typeof b === "string") return compareStrings(a, b);
  if (typeof a === "boolean" && typeof b === "boolean") return Number(a) - Number(b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return compareBytes(a, b);
  if ((a instanceof Duration && b instanceof Duration) || (a instanceof Timestamp && b instanceof Timestamp))
    return sign(a.identity, b.identity);
  return noOverload("ordering", a, b);
}
