// Fills in a schema's defaults, and drops each null that the schema does not allow.

import type { JsonObject } from "../../base/json.ts";
import { cloneJson, isJsonObject, own, setOwn } from "../../base/json.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";

/** A long list of empty items, each with a large default, would otherwise fill the heap. */
export const MOST_DEFAULTED_CHARACTERS = 3 * 1024 * 1024;

interface Room {
  characters: number;
}

const defaultedByParent = new WeakMap<OpenApiSchema, [string, OpenApiSchema][]>();

/** False if the defaults outgrew their bound, and some were left out. */
export function applyDefaults(value: unknown, schema: OpenApiSchema): boolean {
  const room = { characters: MOST_DEFAULTED_CHARACTERS };
  fill(value, schema, room);
  return room.characters >= 0;
}

function fill(value: unknown, schema: OpenApiSchema, room: Room): void {
  if (room.characters < 0) return;
  if (isJsonObject(value)) fillObject(value, schema, room);
  else if (Array.isArray(value) && schema.items) fillList(value, schema.items, room);
}

function fillObject(object: JsonObject, schema: OpenApiSchema, room: Room): void {
  for (const [key, member] of defaultedProperties(schema)) {
    if (own(object, key) !== undefined) continue;
    room.characters -= key.length;
    setOwn(object, key, defaultOf(member, room));
  }
  for (const key of Object.keys(object)) {
    const member = memberSchema(schema, key);
    if (!member) continue;
    if (object[key] === null && !member.nullable) setOwn(object, key, defaultOf(member, room));
    if (object[key] === undefined) delete object[key];
    else fill(object[key], member, room);
  }
}

function fillList(list: unknown[], items: OpenApiSchema, room: Room): void {
  for (const [index, item] of list.entries()) {
    if (item === null && !items.nullable) list[index] = defaultOf(items, room) ?? null;
    fill(list[index], items, room);
  }
}

function defaultOf(schema: OpenApiSchema, room: Room): unknown {
  if (schema.default === undefined || room.characters < 0) return undefined;
  room.characters -= JSON.stringify(schema.default).length;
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
