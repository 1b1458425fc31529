// Which keywords one node of a definition's schema may use, and how they must fit together.

import { own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED = ["id", "$ref", "$schema", "additionalItems", "definitions", "dependencies", "patternProperties"];
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const LIST_TYPE = "x-kubernetes-list-type";
const MAP_KEYS = "x-kubernetes-list-map-keys";
const MAP_TYPE = "x-kubernetes-map-type";

export function* keywordCauses(schema: OpenApiSchema, at: string): Causes {
  const { type, properties, additionalProperties } = schema;
  for (const keyword of UNSUPPORTED) {
    if (schema[keyword] !== undefined) yield forbiddenField(`${at}.${keyword}`, `${keyword} is not supported`);
  }
  if (type && !TYPES.includes(type)) yield notSupported(`${at}.type`, type, TYPES);
  if (type === "null") yield forbiddenField(`${at}.type`, "set nullable to allow null");
  if (schema.uniqueItems) yield forbiddenField(`${at}.uniqueItems`, `set ${LIST_TYPE} to "set" instead`);
  if (Array.isArray(schema.items)) yield forbiddenField(`${at}.items`, "must be one schema and not a list");
  if (properties && additionalProperties !== undefined && additionalProperties !== true) {
    yield forbiddenField(`${at}.additionalProperties`, "cannot stand beside properties");
  }
  if (schema[PRESERVE] === false) yield invalidValue(`${at}.${PRESERVE}`, false, "must be true or left out");
  yield* topologyCauses(schema, at, MAP_TYPE, "object", ["atomic", "granular"]);
  yield* topologyCauses(schema, at, LIST_TYPE, "array", ["atomic", "set", "map"]);
  yield* listCauses(schema, at);
}

export function* typeMustBe(wanted: string, { type }: OpenApiSchema, at: string, why: string): Causes {
  if (!type) yield required(`${at}.type`, `must be ${wanted} ${why}`);
  else if (type !== wanted) yield invalidValue(`${at}.type`, type, `must be ${wanted} ${why}`);
}

function* topologyCauses(schema: OpenApiSchema, at: string, keyword: string, type: string, values: string[]): Causes {
  const value = schema[keyword] as string | undefined;
  if (value === undefined) return;
  yield* typeMustBe(type, schema, at, `where ${keyword} is set`);
  if (!values.includes(value)) yield notSupported(`${at}.${keyword}`, value, values);
}

function* listCauses(schema: OpenApiSchema, at: string): Causes {
  const { items, [LIST_TYPE]: listType, [MAP_KEYS]: keys } = schema;
  if (keys && listType !== "map") {
    const [field, why] = [`${at}.${LIST_TYPE}`, `must be map where ${MAP_KEYS} is set`];
    yield listType === undefined ? required(field, why) : invalidValue(field, listType, why);
  }
  if (listType !== "map" && listType !== "set") return;
  if (items?.nullable) yield forbiddenField(`${at}.items.nullable`, `the items of a ${listType} cannot be null`);
  if (listType === "map") yield* mapListCauses(schema, at);
  else if (items?.type === "object" && items[MAP_TYPE] !== "atomic") {
    yield invalidValue(`${at}.items.${MAP_TYPE}`, items[MAP_TYPE], "must be atomic for the items of a set");
  } else if (items?.type === "array" && (items[LIST_TYPE] ?? "atomic") !== "atomic") {
    yield invalidValue(`${at}.items.${LIST_TYPE}`, items[LIST_TYPE], "must be atomic for the items of a set");
  }
}

function* mapListCauses({ items, [MAP_KEYS]: keys = [] }: OpenApiSchema, at: string): Causes {
  if (keys.length === 0) yield required(`${at}.${MAP_KEYS}`, "a list of type map needs keys");
  if (!items) return yield required(`${at}.items`, "a list of type map needs a schema for its items");
  if (items.type !== "object") {
    return yield invalidValue(`${at}.items.type`, items.type, "must be object in a list of type map");
  }
  if (new Set(keys).size < keys.length) yield invalidValue(`${at}.${MAP_KEYS}`, keys, "must name each key once");
  const needed = new Set(items.required);
  for (const name of keys) {
    const key = own(items.properties, name);
    if (key) yield* keyCauses(key, `${at}.items.properties[${name}]`, needed.has(name));
    else yield invalidValue(`${at}.${MAP_KEYS}`, name, "is not a property of the items");
  }
}

function* keyCauses(key: OpenApiSchema, at: string, isRequired: boolean): Causes {
  if (key.type === "array" || key.type === "object")
    yield invalidValue(`${at}.type`, key.type, "a key must be a scalar");
  if (!isRequired && key.default === undefined)
    yield required(`${at}.default`, "a key must be required or have a default");
  if (key.nullable) yield forbiddenField(`${at}.nullable`, "a key cannot be null");
}
