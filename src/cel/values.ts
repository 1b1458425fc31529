// CEL's runtime values. An `int` is a bigint and a `double` is a number.
import type { Budget } from "./budget.ts";
import { fail } from "./errors.ts";

export type Value = null | boolean | bigint | number | string | Uint8Array | readonly Value[] | CelMap | Opaque;

/** A value of a CEL type that has no JavaScript counterpart. */
export abstract class Opaque {
  abstract readonly typeName: string;
  /** Two values of one type are equal if their identities are. */
  abstract readonly identity: Value;
}

export abstract class CelMap {
  abstract get(key: Value, budget: Budget): Value | undefined;
  abstract keys(budget: Budget): readonly Value[];
}

export class Uint extends Opaque {
  readonly typeName = "uint";
  readonly identity: bigint;

  constructor(value: bigint) {
    super();
    this.identity = BigInt.asUintN(64, value) === value ? value : fail("unsigned integer overflow");
  }
}

export class Duration extends Opaque {
  readonly typeName = "google.protobuf.Duration";
  readonly identity: bigint;

  constructor(nanoseconds: bigint) {
    super();
    this.identity = checkedInt(nanoseconds);
  }
}

export const NANOS_PER_SECOND = 1_000_000_000n;
const [YEAR_1, YEAR_10000] = [-62_135_596_800n * NANOS_PER_SECOND, 253_402_300_800n * NANOS_PER_SECOND];

export class Timestamp extends Opaque {
  readonly typeName = "google.protobuf.Timestamp";
  readonly identity: bigint;

  constructor(nanoseconds: bigint) {
    super();
    this.identity = nanoseconds >= YEAR_1 && nanoseconds < YEAR_10000 ? nanoseconds : fail("timestamp overflow");
  }
}

export class Optional extends Opaque {
  readonly typeName = "optional_type";
  readonly value: Value | undefined;

  constructor(value?: Value) {
    super();
    this.value = value;
  }

  get identity(): Value[] {
    return this.value === undefined ? [] : [this.value];
  }
}

/** A library's value: its parsed `content`, which only that library's functions read. */
export class Wrapped<T> extends Opaque {
  readonly typeName: string;
  readonly identity: Value;
  readonly content: T;

  constructor(typeName: string, identity: Value, content: T) {
    super();
    this.typeName = typeName;
    this.identity = identity;
    this.content = content;
  }
}

export function typeValue(name: string): Opaque {
  return new Wrapped("type", name, name);
}

/** A map that an expression made. Numbers that are equal are one key, whatever their types. */
export class BuiltMap extends CelMap {
  readonly #values = new Map<Value, Value>();
  readonly #keys: Value[] = [];

  add(key: Value, value: Value): void {
    if (!["string", "int", "uint", "bool", "double"].includes(typeNameOf(key)))
      fail(`a map key cannot be of type ${typeNameOf(key)}`);
    if (this.get(key) === undefined) this.#keys.push(key);
    this.#values.set(asInteger(key) ?? key, value);
  }

  get(key: Value): Value | undefined {
    return this.#values.get(asInteger(key) ?? key);
  }

  keys(): readonly Value[] {
    return this.#keys;
  }
}

export function asInteger(value: Value): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value) : undefined;
  return value instanceof Uint ? value.identity : undefined;
}

export function checkedInt(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

interface ListOperators {
  equals(other: readonly Value[], budget: Budget): boolean;
  plus(other: readonly Value[], budget: Budget): readonly Value[];
}

/** Overrides `==` and `+` for a list that is their left operand, such as a CRD's `set` or `map` list. */
export const LIST_OPERATORS = new WeakMap<readonly Value[], ListOperators>();

export function isList(value: Value): value is readonly Value[] {
  return Array.isArray(value);
}

export function typeNameOf(value: Value): string {
  if (typeof value === "string") return "string";
  if (typeof value === "bigint") return "int";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "number") return "double";
  if (value === null) return "null_type";
  if (value instanceof Opaque) return value.typeName;
  if (value instanceof CelMap) return "map";
  return isList(value) ? "list" : "bytes";
}

/** How many characters or bytes a function has to read. */
export function textLength(value: Value): number {
  if (value instanceof Wrapped) return textLength(value.identity);
  return typeof value === "string" || value instanceof Uint8Array ? value.length : 0;
}

export function noOverload(name: string, ...args: Value[]): never {
  return fail(`no such overload: ${name} does not apply to (${args.map(typeNameOf).join(", ")})`);
}
