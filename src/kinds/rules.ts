// Turns a table of small checks into the validation of a struct. Enums and required fields come from the kinds table.
// Upstream: k8s.io/kubernetes/pkg/apis/core/validation.

import type { JsonObject } from "../base/json.ts";
import { parseIp } from "../model/addresses.ts";
import {
  type Causes,
  duplicate,
  forbiddenField,
  invalidValue,
  NO_CAUSES,
  notSupported,
  required,
  tooMany,
} from "../model/causes.ts";
import { type NameRule, portName } from "../model/names.ts";
import { type Field, getSchema, type Schema, type StructSchema } from "../model/schema.ts";
import type { StatusCause } from "../model/status.ts";
import { nameCause } from "../registry/metadata.ts";
import { validateExactlyOne } from "./checks.ts";

/** Checks a value that is present. `field` is its path. */
export type Rule<T> = (value: T, field: string) => Causes;

/** What a table says of a field beyond a rule, where upstream's validation departs from its OpenAPI. */
interface Override<T> {
  readonly required: boolean;
  readonly rule?: Rule<T>;
}

/** A field that `T` does not name can still have a rule. */
export type Table<T> = { readonly [K in keyof T]?: Rule<NonNullable<T[K]>> | Override<NonNullable<T[K]>> } & {
  readonly [field: string]: Rule<never> | Override<never> | undefined;
};

interface CompiledTable {
  readonly needed: readonly string[];
  readonly rules: ReadonlyMap<string, Rule<unknown>>;
}

/**
 * The rule for a struct of the kinds table, such as `core/v1.Probe`. A field that the table leaves out is checked for
 * the enums and required fields that are declared in and below it, and a field's rule takes the place of that.
 * `across` are rules that read several fields.
 */
export function struct<T extends object = object>(
  name: string,
  table: Table<NoInfer<T>> = {},
  ...across: readonly Rule<T>[]
): Rule<object> {
  let compiled: CompiledTable | undefined;
  return (value, field) => {
    compiled ??= compileTable(name, table as Table<JsonObject>);
    const fields = value as JsonObject;
    let causes: Causes = NO_CAUSES;
    for (const key of compiled.needed) if (isEmpty(fields[key])) causes = join(causes, [required(`${field}.${key}`)]);
    for (const key in fields) {
      const rule = compiled.rules.get(key);
      const child = rule && fields[key];
      if (!rule || child === undefined || child === null || (child === "" && compiled.needed.includes(key))) continue;
      causes = join(causes, rule(child, `${field}.${key}`));
    }
    for (const rule of across) causes = join(causes, rule(value as T, field));
    return causes;
  };
}

/** A valid value makes no generator, which would cost more than its checks. */
function join(first: Causes, second: Causes): Causes {
  if (first === NO_CAUSES) return second;
  return second === NO_CAUSES ? first : concat(first, second);
}

function* concat(first: Causes, second: Causes): Causes {
  yield* first;
  yield* second;
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

function compileTable(name: string, table: Table<JsonObject>): CompiledTable {
  const { fields } = getSchema(name) as StructSchema;
  for (const key of Object.keys(table)) if (!fields.has(key)) throw new Error(`${name} has no field ${key}`);
  const [needed, rules] = [[] as string[], new Map<string, Rule<unknown>>()];
  for (const [key, field] of fields) {
    const entry = table[key] as Rule<unknown> | Override<unknown> | undefined;
    const given = typeof entry === "function" ? { required: field.required, rule: entry } : entry;
    if (given ? given.required : field.required) needed.push(key);
    const rule = given?.rule ?? declaredRule(field.schema, field);
    if (rule) rules.set(key, rule);
  }
  return { needed, rules };
}

/** Nested metadata has no declared rule that upstream applies. */
function declaredRule(schema: Schema, field: Field): Rule<unknown> | undefined {
  if (schema.type === "string") return field.enum && (oneOf(...field.enum) as Rule<unknown>);
  if (schema.type === "struct" && schema.name && schema.name !== "meta/v1.ObjectMeta")
    return struct(schema.name) as Rule<unknown>;
  const item = schema.type === "list" ? declaredRule(schema.items, field) : undefined;
  return item && (each(item) as Rule<unknown>);
}

/** For a field that upstream needs although its OpenAPI does not say so. */
export function needed<T = unknown>(rule?: Rule<T>): Override<NoInfer<T>> {
  return { required: true, rule };
}

/** For a field that may be empty although upstream's OpenAPI requires it. */
export function optional<T = unknown>(rule?: Rule<T>): Override<NoInfer<T>> {
  return { required: false, rule };
}

/** For a field whose declared rules upstream does not apply. */
export const unchecked: Rule<unknown> = () => NO_CAUSES;

export function forbidden(why: string): Rule<unknown> {
  return (_value, field) => [forbiddenField(field, why)];
}

export function all<T>(...rules: readonly Rule<T>[]): Rule<T> {
  return (value, field) => rules.reduce<Causes>((causes, rule) => join(causes, rule(value, field)), NO_CAUSES);
}

/** After a fault, items are checked only as causes are asked for, so a long list of wrong items costs little. */
export function each<T>(rule: Rule<T>): Rule<readonly T[]> {
  function* checkFrom(start: number, items: readonly T[], field: string): Causes {
    for (let index = start; index < items.length; index++) yield* rule(items[index] as T, `${field}[${index}]`);
  }
  return (items, field) => {
    for (let index = 0; index < items.length; index++) {
      const causes = rule(items[index] as T, `${field}[${index}]`);
      if (causes !== NO_CAUSES)
        return index + 1 < items.length ? concat(causes, checkFrom(index + 1, items, field)) : causes;
    }
    return NO_CAUSES;
  };
}

/** No two items have the same value in this field. Items without it do not count. */
export function uniqueBy<Key extends string>(key: Key): Rule<readonly { readonly [K in Key]?: unknown }[]> {
  return (items, field) => {
    if (items.length < 2) return NO_CAUSES;
    const [seen, causes] = [new Set<unknown>(), [] as StatusCause[]];
    items.forEach(({ [key]: value }, index) => {
      if (value && seen.has(value)) causes.push(duplicate(`${field}[${index}].${key}`, value));
      seen.add(value);
    });
    return causes.length > 0 ? causes : NO_CAUSES;
  };
}

export function maxItems(limit: number): Rule<readonly unknown[]> {
  return ({ length }, field) => (length > limit ? [tooMany(field, `${length}: the limit is ${limit}`)] : NO_CAUSES);
}

/** Exactly one of these fields of a struct is given. */
export function exactlyOne(what: string, ...keys: readonly string[]): Rule<object> {
  return (value, field) => {
    const given = keys.filter((key) => (value as JsonObject)[key] !== undefined);
    return given.length === 1 ? NO_CAUSES : validateExactlyOne(field, given, what);
  };
}

export function oneOf(...choices: readonly string[]): Rule<string> {
  return (value, field) => (choices.includes(value) ? NO_CAUSES : [notSupported(field, value, choices)]);
}

/** A text in one of the formats of `model/names.ts`, or in any other that a function can tell. */
export function format(rule: NameRule): Rule<string> {
  return (text, field) => nameCause(field, text, rule);
}

export function between(min: number, max: number): Rule<number> {
  const why = `must be between ${min} and ${max}, inclusive`;
  return (value, field) => (value >= min && value <= max ? NO_CAUSES : [invalidValue(field, value, why)]);
}

export function atLeast(min: number): Rule<number> {
  const why = `must be greater than or equal to ${min}`;
  return (value, field) => (value >= min ? NO_CAUSES : [invalidValue(field, value, why)]);
}

export const nonNegative: Rule<number> = atLeast(0);

export const portNumber: Rule<number> = between(1, 65535);

export const portNumberOrName: Rule<number | string> = (port, field) =>
  typeof port === "number" ? portNumber(port, field) : nameCause(field, port, portName);

export const ipAddress: Rule<string> = format((text) => (parseIp(text) ? undefined : "must be an IP address"));
