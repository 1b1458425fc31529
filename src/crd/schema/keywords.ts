// The keywords of a schema that judge a value by itself, without descending into it.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject, own } from "../../base/json.ts";
import { invalidValue, notSupported, required } from "../../model/causes.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import type { Budget } from "./budget.ts";
import { fitsFormat } from "./formats.ts";
import { identityOf } from "./identity.ts";
import { matchesPattern } from "./patterns.ts";

/** Called with the value's path only if the failure is reported, which one inside `anyOf` often is not. */
export type Failure = (field: string) => StatusCause;

interface Enum {
  readonly identities: ReadonlySet<string>;
  readonly shown: readonly string[];
}

const enums = new WeakMap<unknown[], Enum>();

export function* keywordFailures(value: unknown, schema: OpenApiSchema, budget: Budget): Iterable<Failure> {
  const wanted = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : schema.type ? [schema.type] : [];
  if (wanted.length > 0 && !wanted.some((type) => hasType(value, type)) && !(value === null && schema.nullable)) {
    yield wrongType(typeOf(value), wanted.join(","));
  }
  if (typeof value === "string") yield* stringFailures(value, schema, budget);
  else if (typeof value === "number") yield* numberFailures(value, schema);
  else if (Array.isArray(value)) yield* countFailures(value.length, schema.minItems, schema.maxItems, "items");
  else if (isJsonObject(value)) yield* objectFailures(value, schema, budget);
  if (schema.enum) yield* enumFailures(value, schema.enum, budget);
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63 ? "integer" : typeof value;
}

function hasType(value: unknown, type: string): boolean {
  return type === "number" ? typeof value === "number" : typeOf(value) === type;
}

/** Operators' tests match on "FIELD in body …", so these messages keep that form. */
function should(value: unknown, what: string): Failure {
  return (field) => invalidValue(field, value, `${field} in body ${what}`);
}

function wrongType(found: string, wanted: string): Failure {
  return (field) => ({ ...should(found, `must be of type ${wanted}`)(field), reason: "FieldValueTypeInvalid" });
}

function* stringFailures(text: string, schema: OpenApiSchema, budget: Budget): Iterable<Failure> {
  const { minLength, maxLength, pattern, format } = schema;
  const counts = minLength !== undefined || maxLength !== undefined;
  if (counts || format) budget.spend(text.length / 4);
  const length = counts ? text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, " ").length : 0;
  if (maxLength !== undefined && length > maxLength) {
    yield (field) => ({
      reason: "FieldValueTooLong",
      field,
      message: `Too long: the limit is ${maxLength} characters`,
    });
  } else if (length < (minLength ?? 0)) yield should(text, `should be at least ${minLength} chars long`);
  else if (pattern && !matchesPattern(text, schema, budget)) yield should(text, `should match '${pattern}'`);
  if (format && !fitsFormat(text, format)) yield wrongType(text, format);
}

function* numberFailures(value: number, schema: OpenApiSchema): Iterable<Failure> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (multipleOf !== undefined && !isMultiple(value, multipleOf)) {
    yield should(value, `should be a multiple of ${multipleOf}`);
  }
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    yield should(value, `should be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    yield should(value, `should be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`);
  }
}

function isMultiple(value: number, factor: number): boolean {
  if (factor <= 0) return false;
  if (Number.isInteger(value) && Number.isInteger(factor)) return value % factor === 0;
  const times = value / factor;
  return Math.abs(times - Math.round(times)) <= 1e-9 * Math.abs(times);
}

function* countFailures(count: number, least = 0, most = Number.POSITIVE_INFINITY, things: string): Iterable<Failure> {
  if (count < least) yield should(count, `should have at least ${least} ${things}`);
  if (count <= most) return;
  yield (field) => ({
    reason: "FieldValueTooMany",
    field,
    message: `Too many: ${count}: must have at most ${most} items`,
  });
}

function* objectFailures(object: JsonObject, schema: OpenApiSchema, budget: Budget): Iterable<Failure> {
  const keys = Object.keys(object);
  budget.spend(keys.length + (schema.required?.length ?? 0));
  yield* countFailures(keys.length, schema.minProperties, schema.maxProperties, "properties");
  for (const key of schema.additionalProperties === false ? keys : []) {
    yield (field) => invalidValue(field, key, "this object can have no such property");
  }
  for (const key of schema.required ?? []) {
    if (own(object, key) === undefined) yield (field) => required(field ? `${field}.${key}` : key);
  }
}

function* enumFailures(value: unknown, allowed: unknown[], budget: Budget): Iterable<Failure> {
  const { identities, shown } = enums.get(allowed) ?? indexEnum(allowed, budget);
  if (!identities.has(identityOf(value, budget))) yield (field) => notSupported(field, value, shown);
}

function indexEnum(allowed: unknown[], budget: Budget): Enum {
  const text = (each: unknown): string => (typeof each === "string" ? each : JSON.stringify(each)).slice(0, 100);
  const identities = new Set(allowed.map((each) => identityOf(each, budget)));
  const index = { identities, shown: allowed.slice(0, 50).map(text) };
  enums.set(allowed, index);
  return index;
}
