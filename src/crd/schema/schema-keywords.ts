// Validates which keywords one node of a CRD's schema uses, and how they fit together.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation/validation.go.

import { own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, notSupported, required } from "../../model/causes.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED = ["id", "$ref", "$schema", "additionalItems", "definitions", "dependencies", "patternProperties"];
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const LIST_TYPE = "x-kubernetes-list-type";
const MAP_KEYS = "x-kubernetes-list-map-keys";
const MAP_TYPE = "x-kubernetes-map-type";

export function* validateKeywords(schema: OpenApiSchema, path: string): Causes {
  const { type, properties, additionalProperties } = schema;
  for (const keyword of UNSUPPORTED) {
    if (schema[keyword] !== undefined) yield forbiddenField(`${path}.${keyword}`, `${keyword} is not supported`);
  }
  if (type && !TYPES.includes(type)) yield notSupported(`${path}.type`, type, TYPES);
  if (type === "null") yield forbiddenField(`${path}.type`, "set nullable to allow null");
  if (schema.uniqueItems) yield forbiddenField(`${path}.uniqueItems`, `set ${LIST_TYPE} to "set" instead`);
  if (Array.isArray(schema.items)) yield forbiddenField(`${path}.items`, "must be one schema and not a list");
  if (properties && additionalProperties !== undefined && additionalProperties !== true) {
    yield forbiddenField(`${path}.additionalProperties`, "cannot stand beside properties");
  }
  if (schema[PRESERVE] === false) yield invalidValue(`${path}.${PRESERVE}`, false, "must be true or left out");
  yield* validateTopology(schema, path, MAP_TYPE, "object", ["atomic", "granular"]);
  yield* validateTopology(schema, path, LIST_TYPE, "array", ["atomic", "set", "map"]);
  yield* validateListType(schema, path);
}

export function* requireType(wanted: string, { type }: OpenApiSchema, path: string, why: string): Causes {
  if (!type) yield required(`${path}.type`, `must be ${wanted} ${why}`);
  else if (type !== wanted) yield invalidValue(`${path}.type`, type, `must be ${wanted} ${why}`);
}

function* validateTopology(
  schema: OpenApiSchema,
  path: string,
  keyword: string,
  type: string,
  values: string[],
): Causes {
  const value = schema[keyword] as string | undefined;
  if (value === undefined) return;
  yield* requireType(type, schema, path, `where ${keyword} is set`);
  if (!values.includes(value)) yield notSupported(`${path}.${keyword}`, value, values);
}

function* validateListType(schema: OpenApiSchema, path: string): Causes {
  const { items, [LIST_TYPE]: listType, [MAP_KEYS]: keys } = schema;
  if (keys && listType !== "map") {
    const [field, why] = [`${path}.${LIST_TYPE}`, `must be map where ${MAP_KEYS} is set`];
    yield listType === undefined ? required(field, why) : invalidValue(field, listType, why);
  }
  if (listType !== "map" && listType !== "set") return;
  if (items?.nullable) yield forbiddenField(`${path}.items.nullable`, `the items of a ${listType} cannot be null`);
  if (listType === "map") yield* validateMapList(schema, path);
  else if (items?.type === "object" && items[MAP_TYPE] !== "atomic") {
    yield invalidValue(`${path}.items.${MAP_TYPE}`, items[MAP_TYPE], "must be atomic for the items of a set");
  } else if (items?.type === "array" && (items[LIST_TYPE] ?? "atomic") !== "atomic") {
    yield invalidValue(`${path}.items.${LIST_TYPE}`, items[LIST_TYPE], "must be atomic for the items of a set");
  }
}

function* validateMapList({ items, [MAP_KEYS]: keys = [] }: OpenApiSchema, path: string): Causes {
  if (keys.length === 0) yield required(`${path}.${MAP_KEYS}`, "a list of type map needs keys");
  if (!items) return yield required(`${path}.items`, "a list of type map needs a schema for its items");
  if (items.type !== "object") {
    return yield invalidValue(`${path}.items.type`, items.type, "must be object in a list of type map");
  }
  if (new Set(keys).size < keys.length) yield invalidValue(`${path}.${MAP_KEYS}`, keys, "must name each key once");
  const needed = new Set(items.required);
  for (const name of keys) {
    const key = own(items.properties, name);
    if (key) yield* validateMapKey(key, `${path}.items.properties[${name}]`, needed.has(name));
    else yield invalidValue(`${path}.${MAP_KEYS}`, name, "is not a property of the items");
  }
}

function* validateMapKey(key: OpenApiSchema, path: string, isRequired: boolean): Causes {
  if (key.type === "array" || key.type === "object")
    yield invalidValue(`${path}.type`, key.type, "a key must be a scalar");
  if (!isRequired && key.default === undefined)
    yield required(`${path}.default`, "a key must be required or have a default");
  if (key.nullable) yield forbiddenField(`${path}.nullable`, "a key cannot be null");
}
