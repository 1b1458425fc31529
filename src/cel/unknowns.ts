// Values that are known only in part, for asking what an expression gives for every input of some shape.
//
// Reading what is not known throws CelUnknown, which `&&`, `||`, `all` and `exists` absorb as they absorb an error. A
// result means that every input of the shape gives that result or an error. An error means that every one gives an
// error. Nothing here is reached unless the bindings hold one of these values.
import type { Budget } from "./budget.ts";
import { CelUnknown } from "./errors.ts";
import { isList, Opaque, type Value } from "./values.ts";

/** Code that does not expect such a value asks for its type or its identity, and so throws. */
export class Incomplete extends Opaque {
  get typeName(): string {
    throw new CelUnknown();
  }

  get identity(): Value {
    throw new CelUnknown();
  }
}

/** Any value. As a field or a variable, it may also be absent. */
export const UNKNOWN: Incomplete = new Incomplete();

/** A list with these items in any order, and with any others among them. */
export class OpenList extends Incomplete {
  readonly items: readonly Value[];

  constructor(items: readonly Value[]) {
    super();
    this.items = items;
  }
}

/** An int, such as the size of an open list. */
export class AtLeast extends Incomplete {
  readonly least: bigint;

  constructor(least: bigint) {
    super();
    this.least = least;
  }
}

export function failUnknown(budget: Budget): never {
  budget.hasMetUnknown = true;
  throw new CelUnknown();
}

/** Gives UNKNOWN instead of throwing, for a caller that can do without the value. */
export function orUnknown<A, T>(run: (argument: A) => T, argument: A): T | Incomplete {
  try {
    return run(argument);
  } catch (thrown) {
    if (thrown instanceof CelUnknown) return UNKNOWN;
    throw thrown;
  }
}

/** A list of the values, which is open if one of them is not known. */
export function listOf(values: readonly Value[]): Value {
  return values.includes(UNKNOWN) ? new OpenList(values.filter((value) => value !== UNKNOWN)) : values;
}

/** The items that a list surely has. Undefined for a value that need not be a list. */
export function knownItems(value: Value): readonly Value[] | undefined {
  return value instanceof OpenList ? value.items : isList(value) ? value : undefined;
}

/** What is known of a value that is one of the two. */
export function either(a: Value, b: Value): Value {
  if (a === b && a !== UNKNOWN) return a;
  const [first, second] = [knownItems(a), knownItems(b)];
  if (!first || !second) throw new CelUnknown();
  return new OpenList([...new Set(first)].filter((item) => second.includes(item)));
}

/** Returns false, or throws: an incomplete value is never surely equal to another. */
export function equalIncomplete(a: Value, b: Value): false {
  const differs = (open: Value, other: Value): boolean =>
    open instanceof OpenList
      ? other === null || (isList(other) && other.length < open.items.length)
      : open instanceof AtLeast && typeof other === "bigint" && other < open.least;
  if (differs(a, b) || differs(b, a)) return false;
  throw new CelUnknown();
}
