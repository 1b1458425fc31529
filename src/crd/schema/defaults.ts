// Fills in a schema's defaults, and drops each null that the schema does not allow.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting.

import { cloneJson, isJsonObject, type JsonObject, own, setOwn } from "../../base/json.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";

/** A long list of empty items, each with a large default, would otherwise fill the heap. */
export const MAX_DEFAULTED_CHARACTERS = 3 * 1024 * 1024;

interface Remaining {
  characters: number;
}

const defaultedByParent = new WeakMap<OpenApiSchema, [string, OpenApiSchema][]>();

/** Changes the value in place. Returns false if the defaults exceeded the size limit, so that some were left out. */
export function applyDefaults(value: unknown, schema: OpenApiSchema): boolean {
  const remaining = { characters: MAX_DEFAULTED_CHARACTERS };
  fill(value, schema, remaining);
  return remaining.characters >= 0;
}

function fill(value: unknown, schema: OpenApiSchema, remaining: Remaining): void {
  if (remaining.characters < 0) return;
  if (isJsonObject(value)) fillObject(value, schema, remaining);
  else if (Array.isArray(value) && schema.items) fillList(value, schema.items, remaining);
}

function fillObject(object: JsonObject, schema: OpenApiSchema, remaining: Remaining): void {
  for (const [key, member] of defaultedProperties(schema)) {
    if (own(object, key) !== undefined) continue;
    remaining.characters -= key.length;
    setOwn(object, key, copyDefault(member, remaining));
  }
  for (const key of Object.keys(object)) {
    const member = memberSchema(schema, key);
    if (!member) continue;
    if (object[key] === null && !member.nullable) setOwn(object, key, copyDefault(member, remaining));
    if (object[key] === undefined) delete object[key];
    else fill(object[key], member, remaining);
  }
}

function fillList(list: unknown[], items: OpenApiSchema, remaining: Remaining): void {
  for (const [index, item] of list.entries()) {
    if (item === null && !items.nullable) list[index] = copyDefault(items, remaining) ?? null;
    fill(list[index], items, remaining);
  }
}

function copyDefault(schema: OpenApiSchema, remaining: Remaining): unknown {
  if (schema.default === undefined || remaining.characters < 0) return undefined;
  remaining.characters -= JSON.stringify(schema.default).length;
  return cloneJson(schema.default);
}

function defaultedProperties(schema: OpenApiSchema): [string, OpenApiSchema][] {
  let found = defaultedByParent.get(schema);
  if (!found) {
    found = Object.entries(schema.properties ?? {}).filter(([, member]) => member.default !== undefined);
    defaultedByParent.set(schema, found);
  }
  return found;
}
