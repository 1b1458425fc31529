// Gives a decoded body the form that it has after upstream has read it into its Go types, stored it and written it out.

import type { JsonObject } from "../base/json.ts";
import { isJsonObject, own, setOwn } from "../base/json.ts";
import type {
  ChoiceSchema,
  Field,
  ListSchema,
  MapSchema,
  ScalarSchema,
  Schema,
  StructSchema,
} from "../model/schema.ts";
import { badRequest, StatusError } from "../model/status.ts";
import { describePath, MAX_TYPED_DEPTH, noteField, type Path } from "./decoded.ts";
import { pruneResource } from "./prune.ts";
import { SCALARS } from "./scalars.ts";

export interface Coerced {
  /** Shares nothing with the input. */
  value: unknown;
  /** The paths of the first hundred fields that were dropped. */
  unknownFields: string[];
}

/** A 400 for a value that is not of its field's type. */
export class FieldTypeError extends StatusError {
  /** As in `rules[0].verbs`. */
  readonly field: string;

  constructor(field: string, problem: string) {
    super(400, "BadRequest", `${field} ${problem}`);
    this.field = field;
  }
}

interface Walk {
  readonly path: Path;
  readonly unknownFields: string[];
}

type Fields = StructSchema["fields"];

interface FieldOrder {
  readonly inOrder: readonly Field[];
  readonly positions: ReadonlyMap<string, number>;
}

const orders = new WeakMap<Fields, FieldOrder>();
const CONTAINER_SHAPES = { struct: "an object", map: "an object", list: "a list" };

/** Throws a 400 that names the first value of the wrong type. It applies no defaults, and is idempotent. */
export function coerceToSchema(value: unknown, schema: Schema): Coerced {
  const walk: Walk = { path: [], unknownFields: [] };
  return { value: coerceValue(value, schema, walk), unknownFields: walk.unknownFields };
}

/** Null and undefined give the zero value. */
function coerceValue(value: unknown, schema: Schema, walk: Walk): unknown {
  switch (schema.type) {
    case "struct":
      return coerceStruct(value ?? {}, schema, walk);
    case "map":
      return coerceMap(value ?? {}, schema, walk);
    case "list":
      return coerceList(value ?? [], schema, walk);
    case "choice":
      return coerceChoice(value ?? null, schema, walk);
    default:
      return coerceScalar(value ?? null, schema, walk);
  }
}

function coerceChild(value: unknown, step: string | number, schema: Schema, walk: Walk): unknown {
  if (walk.path.push(step) > MAX_TYPED_DEPTH)
    throw badRequest(`${describePath(walk.path)} is nested more than ${MAX_TYPED_DEPTH} deep`);
  const result = coerceValue(value, schema, walk);
  walk.path.pop();
  return result;
}

function coerceStruct(value: unknown, { fields, prunedBy }: StructSchema, walk: Walk): JsonObject {
  if (!isJsonObject(value)) throw typeMismatch(value, "an object", walk);
  if (prunedBy) return pruneResource(value, prunedBy, { ...walk, typed: (part, as) => coerceValue(part, as, walk) });
  const { inOrder, positions } = cachedFieldOrder(fields);
  // A struct has many more fields than are given, and asking an object for a key that it lacks is slow.
  const given: unknown[] = new Array(inOrder.length);
  let hasUnknown = false;
  for (const key in value) {
    const position = positions.get(key);
    if (position === undefined) hasUnknown = true;
    else given[position] = value[key];
  }
  const result = coerceFields(given, inOrder, walk);
  if (hasUnknown) noteUnknown(value, fields, walk);
  return result;
}

function cachedFieldOrder(fields: Fields): FieldOrder {
  const known = orders.get(fields);
  if (known) return known;
  const inOrder = [...fields.values()];
  const order = { inOrder, positions: new Map(inOrder.map(({ name }, position) => [name, position])) };
  orders.set(fields, order);
  return order;
}

function coerceFields(given: readonly unknown[], fields: readonly Field[], walk: Walk): JsonObject {
  const result: JsonObject = {};
  for (let position = 0; position < fields.length; position++) {
    const field = fields[position] as Field;
    const kept = coerceField(given[position] ?? null, field, walk);
    if (kept !== null || !field.omitEmpty) setOwn(result, field.name, kept);
  }
  return result;
}

function noteUnknown(value: JsonObject, fields: Fields, walk: Walk): void {
  for (const key of Object.keys(value)) {
    if (!fields.has(key) && value[key] !== undefined) noteField(walk.unknownFields, walk.path, key);
  }
}

/** Null if the field is left out, or written as null. */
function coerceField(given: unknown, { name, schema, pointer, omitEmpty }: Field, walk: Walk): unknown {
  if (given === null && (omitEmpty || pointer || schema.type === "bytes")) return null;
  const value = coerceChild(given, name, schema, walk);
  if (pointer) return value;
  // Storage does not tell an empty list or map from none.
  if (schema.type === "list") return (value as unknown[]).length === 0 ? null : value;
  if (schema.type === "map") return Object.keys(value as JsonObject).length === 0 ? null : value;
  return omitEmpty && !value ? null : value;
}

function coerceMap(value: unknown, { values }: MapSchema, walk: Walk): JsonObject {
  if (!isJsonObject(value)) throw typeMismatch(value, "an object", walk);
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    if (value[key] !== undefined) setOwn(result, key, coerceChild(value[key], key, values, walk));
  }
  return result;
}

function coerceList(value: unknown, { items }: ListSchema, walk: Walk): unknown[] {
  if (!Array.isArray(value)) throw typeMismatch(value, "a list", walk);
  return value.map((item, index) => coerceChild(item, index, items, walk));
}

function coerceChoice(value: unknown, { fields }: ChoiceSchema, walk: Walk): unknown {
  if (value === null) return null;
  const schemas = [...fields.values()].map(({ schema }) => schema);
  const chosen = schemas.find((schema) => shapeFor(schema) === shapeOf(value));
  if (!chosen) throw typeMismatch(value, schemas.map(shapeFor).join(" or "), walk);
  return coerceValue(value, chosen, walk);
}

function coerceScalar(value: unknown, { type }: ScalarSchema, walk: Walk): unknown {
  if (type === "string" && typeof value === "string") return value;
  const { zero, canonical, expected } = SCALARS[type];
  const result = value === null ? zero : canonical(value);
  if (result === undefined) throw typeMismatch(value, expected, walk);
  return result;
}

function shapeFor({ type }: Schema): string {
  return own(CONTAINER_SHAPES, type) ?? `a ${type}`;
}

function shapeOf(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  return isJsonObject(value) ? "an object" : `a ${typeof value}`;
}

/** A string or a number is never quoted: it may be a Secret's data. */
function typeMismatch(value: unknown, expected: string, { path }: Walk): StatusError {
  const found =
    typeof value === "object" ? shapeOf(value) : typeof value === "boolean" ? value : `this ${typeof value}`;
  return new FieldTypeError(describePath(path), `must be ${expected}, not ${found}`);
}
