// The functions that can have a result although an argument is known only in part. See unknowns.ts.
import type { Budget } from "../budget.ts";
import { contains, equal } from "../comparison.ts";
import { AtLeast, failUnknown, knownItems, OpenList, orUnknown, UNKNOWN } from "../unknowns.ts";
import { isList, type Value } from "../values.ts";

/** Returns undefined if the result depends on what is not known. */
type Rule = (a: Value, b: Value, budget: Budget) => Value | undefined;

function leastOf(value: Value): bigint | undefined {
  return value instanceof AtLeast ? value.least : typeof value === "bigint" ? value : undefined;
}

function add(a: Value, b: Value, budget: Budget): Value | undefined {
  const [x, y] = [leastOf(a), leastOf(b)];
  if (x !== undefined && y !== undefined) return new AtLeast(x + y);
  if (!knownItems(a) && !knownItems(b)) return undefined;
  const items = [...(knownItems(a) ?? []), ...(knownItems(b) ?? [])];
  budget.spend(items.length);
  return new OpenList(items);
}

/** Whether `a` is surely greater than `b` by the margin or more. */
function exceeds(a: Value, b: Value, margin: bigint): boolean {
  return a instanceof AtLeast && typeof b === "bigint" && a.least >= b + margin;
}

const greater: Rule = (a, b) => (exceeds(a, b, 1n) ? true : exceeds(b, a, 0n) ? false : undefined);
const greaterOrEqual: Rule = (a, b) => (exceeds(a, b, 0n) ? true : exceeds(b, a, 1n) ? false : undefined);
const size: Rule = (a) => new AtLeast(BigInt(knownItems(a)?.length ?? 0));

const isIn: Rule = (item, list, budget) =>
  knownItems(list)?.some((each) => orUnknown(() => equal(item, each, budget), null) === true) || undefined;

const containsAll: Rule = (whole, part, budget) => {
  if (isList(whole)) return knownItems(part)?.some((item) => !contains(whole, item, budget)) ? false : undefined;
  return (isList(part) && part.every((item) => isIn(item, whole, budget))) || undefined;
};

const RULES = new Map<string, Rule>([
  ["+", add],
  ["size", size],
  [".size", size],
  ["==", equal],
  ["!=", (a, b, budget) => !equal(a, b, budget)],
  [">", greater],
  [">=", greaterOrEqual],
  ["<", (a, b, budget) => greater(b, a, budget)],
  ["<=", (a, b, budget) => greaterOrEqual(b, a, budget)],
  ["in", isIn],
  ["dyn", (a) => (a === UNKNOWN ? undefined : a)],
  ["sets.contains", containsAll],
  ["sets.intersects", (a, b, budget) => knownItems(a)?.some((item) => isIn(item, b, budget)) || undefined],
]);

/** These say something even of an argument of which nothing is known. */
export const TAKES_UNKNOWN: ReadonlySet<string> = new Set(["+", "size", ".size"]);

export function callIncomplete(name: string, [a = null, b = null]: readonly Value[], budget: Budget): Value {
  budget.hasMetUnknown = true;
  return RULES.get(name)?.(a, b, budget) ?? failUnknown(budget);
}
