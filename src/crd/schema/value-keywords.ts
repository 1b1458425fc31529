// Checks a value against the schema keywords that apply to it alone, without descending into it.
// Upstream: k8s.io/kube-openapi/pkg/validation/validate.
import { isJsonObject, type JsonObject, own } from "../../base/json.ts";
import { invalidValue, notSupported, required } from "../../model/causes.ts";
import type { StatusCause } from "../../model/status.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import type { StepBudget } from "./budget.ts";
import { matchesFormat } from "./formats.ts";
import { matchesPattern } from "./patterns.ts";

/** Builds a cause from the value's path. It is lazy because a failure inside `anyOf` is often never reported. */
export type LazyCause = (field: string) => StatusCause;

interface EnumIndex {
  readonly identities: ReadonlySet<string>;
  readonly shown: readonly string[];
}

const enums = new WeakMap<unknown[], EnumIndex>();

export function* checkKeywords(value: unknown, schema: OpenApiSchema, budget: StepBudget): Iterable<LazyCause> {
  const wanted = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : schema.type ? [schema.type] : [];
  if (wanted.length > 0 && !wanted.some((type) => hasType(value, type)) && !(value === null && schema.nullable)) {
    yield wrongType(typeOf(value), wanted.join(","));
  }
  if (typeof value === "string") yield* checkString(value, schema, budget);
  else if (typeof value === "number") yield* checkNumber(value, schema);
  else if (Array.isArray(value)) yield* checkCount(value.length, schema.minItems, schema.maxItems, "items");
  else if (isJsonObject(value)) yield* checkObject(value, schema, budget);
  if (schema.enum) yield* checkEnum(value, schema.enum, budget);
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
function inBody(value: unknown, what: string): LazyCause {
  return (field) => invalidValue(field, value, `${field} in body ${what}`);
}

function wrongType(found: string, wanted: string): LazyCause {
  return (field) => ({ ...inBody(found, `must be of type ${wanted}`)(field), reason: "FieldValueTypeInvalid" });
}

function* checkString(text: string, schema: OpenApiSchema, budget: StepBudget): Iterable<LazyCause> {
  const { minLength, maxLength, pattern, format } = schema;
  const hasLengthLimit = minLength !== undefined || maxLength !== undefined;
  if (hasLengthLimit || format) budget.spend(text.length / 4);
  const length = hasLengthLimit ? text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, " ").length : 0;
  if (maxLength !== undefined && length > maxLength) {
    yield (field) => ({
      reason: "FieldValueTooLong",
      field,
      message: `Too long: the limit is ${maxLength} characters`,
    });
  } else if (length < (minLength ?? 0)) yield inBody(text, `should be at least ${minLength} chars long`);
  else if (pattern && !matchesPattern(text, schema, budget)) yield inBody(text, `should match '${pattern}'`);
  if (format && !matchesFormat(text, format)) yield wrongType(text, format);
}

function* checkNumber(value: number, schema: OpenApiSchema): Iterable<LazyCause> {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (multipleOf !== undefined && !isMultiple(value, multipleOf)) {
    yield inBody(value, `should be a multiple of ${multipleOf}`);
  }
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    yield inBody(value, `should be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    yield inBody(value, `should be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`);
  }
}

function isMultiple(value: number, factor: number): boolean {
  if (factor <= 0) return false;
  if (Number.isInteger(value) && Number.isInteger(factor)) return value % factor === 0;
  const times = value / factor;
  return Math.abs(times - Math.round(times)) <= 1e-9 * Math.abs(times);
}

function* checkCount(count: number, min = 0, max = Number.POSITIVE_INFINITY, noun: string): Iterable<LazyCause> {
  if (count < min) yield inBody(count, `should have at least ${min} ${noun}`);
  if (count <= max) return;
  yield (field) => ({
    reason: "FieldValueTooMany",
    field,
    message: `Too many: ${count}: must have at most ${max} items`,
  });
}

function* checkObject(object: JsonObject, schema: OpenApiSchema, budget: StepBudget): Iterable<LazyCause> {
  const keys = Object.keys(object);
  budget.spend(keys.length + (schema.required?.length ?? 0));
  yield* checkCount(keys.length, schema.minProperties, schema.maxProperties, "properties");
  for (const key of schema.additionalProperties === false ? keys : []) {
    yield (field) => invalidValue(field, key, "this object can have no such property");
  }
  for (const key of schema.required ?? []) {
    if (own(object, key) === undefined) yield (field) => required(field ? `${field}.${key}` : key);
  }
}

function* checkEnum(value: unknown, allowed: unknown[], budget: StepBudget): Iterable<LazyCause> {
  const { identities, shown } = enums.get(allowed) ?? indexEnum(allowed, budget);
  if (!identities.has(canonicalJson(value, budget))) yield (field) => notSupported(field, value, shown);
}

function indexEnum(allowed: unknown[], budget: StepBudget): EnumIndex {
  const text = (each: unknown): string => (typeof each === "string" ? each : JSON.stringify(each)).slice(0, 100);
  const identities = new Set(allowed.map((each) => canonicalJson(each, budget)));
  const index = { identities, shown: allowed.slice(0, 50).map(text) };
  enums.set(allowed, index);
  return index;
}

/** Returns a text that is the same for equal JSON values, whatever the order of their keys. */
export function canonicalJson(value: unknown, budget: StepBudget): string {
  const text = JSON.stringify(value, (_, part: unknown) => {
    budget.spend(4);
    return isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  });
  budget.spend(text.length / 16);
  return text;
}

/** Returns the key fields that identify an item of a `map` list. */
export function pickMapKeys(item: unknown, names: readonly string[]): unknown {
  return isJsonObject(item) ? Object.fromEntries(names.map((name) => [name, own(item, name)])) : item;
}
