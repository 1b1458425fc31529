// Checks that a schema is structural: it gives every field one type, outside of the junctors allOf, anyOf, oneOf and
// not. Pruning depends on that.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema/validation.go.

import { equalJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { requireType } from "./schema-keywords.ts";

/** A schema and its path in the CRD. */
export type LocatedSchema = readonly [OpenApiSchema, string];

const EMBEDDED = "x-kubernetes-embedded-resource";
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING = "x-kubernetes-int-or-string";
const INT_OR_STRING_CHOICE = [{ type: "integer" }, { type: "string" }];
const RESOURCE_FIELDS = Object.entries({ apiVersion: "string", kind: "string", metadata: "object" });
const ONLY_OUTSIDE_JUNCTORS = [
  ...["type", "title", "description", "default", "nullable", "additionalProperties", EMBEDDED, PRESERVE, INT_OR_STRING],
  ...["list-type", "list-map-keys", "map-type", "validations"].map((name) => `x-kubernetes-${name}`),
];

export function* childSchemasOf(
  { items, properties, additionalProperties }: OpenApiSchema,
  path: string,
): Iterable<LocatedSchema> {
  if (items && !Array.isArray(items)) yield [items, `${path}.items`];
  for (const [name, schema] of Object.entries(properties ?? {})) yield [schema, `${path}.properties[${name}]`];
  if (typeof additionalProperties === "object") yield [additionalProperties, `${path}.additionalProperties`];
}

export function* junctorsOf(schema: OpenApiSchema, path: string): Iterable<LocatedSchema> {
  for (const junctor of ["allOf", "anyOf", "oneOf"] as const) {
    for (const [index, each] of schema[junctor]?.entries() ?? []) yield [each, `${path}.${junctor}[${index}]`];
  }
  if (schema.not) yield [schema.not, `${path}.not`];
}

export function* validateStructural(root: OpenApiSchema, path: string): Causes {
  if (root.type && root.type !== "object") yield invalidValue(`${path}.type`, root.type, "must be object at the root");
  const { type, default: _, properties = {}, ...rest } = own(root.properties, "metadata") ?? {};
  if (Object.keys(rest).length > 0 || Object.keys(properties).some((key) => key !== "name" && key !== "generateName")) {
    yield forbiddenField(`${path}.properties[metadata]`, "only name and generateName can be restricted");
  }
  for (const junctor of junctorsOf(root, path)) yield* validateCompleteness(junctor, [root, path]);
  yield* validateNode(root, path, true);
}

function* validateNode(schema: OpenApiSchema, path: string, isRoot: boolean): Causes {
  if (schema[EMBEDDED]) yield* requireType("object", schema, path, "for an embedded resource");
  else if (!schema.type && !schema[INT_OR_STRING] && !schema[PRESERVE]) yield required(`${path}.type`);
  if (schema.type === "array" && !schema.items) yield required(`${path}.items`);
  for (const keyword of schema[INT_OR_STRING] ? [PRESERVE, EMBEDDED] : []) {
    if (schema[keyword]) yield invalidValue(`${path}.${keyword}`, true, `cannot stand beside ${INT_OR_STRING}`);
  }
  if (isRoot || schema[EMBEDDED]) yield* validateResourceRoot(schema, path);
  for (const [junctor, childPath] of junctorsOf(withoutIntOrString(schema), path))
    yield* validateJunctor(junctor, childPath, isRoot);
  for (const [field, childPath] of childSchemasOf(schema, path)) yield* validateNode(field, childPath, false);
}

function* validateResourceRoot(schema: OpenApiSchema, path: string): Causes {
  if (schema.additionalProperties !== undefined) {
    yield forbiddenField(`${path}.additionalProperties`, "cannot be used for a whole resource");
  }
  if (schema[EMBEDDED] && !schema[PRESERVE] && !schema.properties) {
    yield required(`${path}.properties`, `an embedded resource needs properties or ${PRESERVE}`);
  }
  for (const [name, type] of RESOURCE_FIELDS) {
    const field = own(schema.properties, name);
    if (field && field.type !== type)
      yield invalidValue(`${path}.properties[${name}].type`, field.type, `must be ${type}`);
  }
}

/** The one place where a junctor may name types is the spelled-out form of int-or-string. */
function withoutIntOrString(schema: OpenApiSchema): OpenApiSchema {
  const without = (each: OpenApiSchema): OpenApiSchema =>
    equalJson(each.anyOf, INT_OR_STRING_CHOICE) ? { ...each, anyOf: undefined } : each;
  return { ...without(schema), allOf: schema.allOf?.map((each, index) => (index === 0 ? without(each) : each)) };
}

function* validateJunctor(schema: OpenApiSchema, path: string, isRoot: boolean): Causes {
  for (const keyword of ONLY_OUTSIDE_JUNCTORS) {
    if (schema[keyword] !== undefined)
      yield forbiddenField(`${path}.${keyword}`, "not allowed under allOf, anyOf, oneOf or not");
  }
  if (isRoot && own(schema.properties, "metadata")) {
    yield forbiddenField(`${path}.properties[metadata]`, "not allowed under allOf, anyOf, oneOf or not");
  }
  for (const [each, childPath] of junctorsOf(schema, path)) yield* validateJunctor(each, childPath, isRoot);
  for (const [each, childPath] of childSchemasOf(schema, path)) yield* validateJunctor(each, childPath, false);
}

/** Whatever a junctor of the root restricts must also be declared outside it. */
function* validateCompleteness(
  [junctor, path]: LocatedSchema,
  [outer, outerPath]: readonly [OpenApiSchema | undefined, string],
): Causes {
  if (!outer) return yield required(outerPath, `because it is named in ${path}`);
  for (const each of junctorsOf(junctor, path)) yield* validateCompleteness(each, [outer, outerPath]);
  if (junctor.items) yield* validateCompleteness([junctor.items, `${path}.items`], [outer.items, `${outerPath}.items`]);
  for (const [name, each] of Object.entries(junctor.properties ?? {})) {
    const step = `.properties[${name}]`;
    yield* validateCompleteness([each, path + step], [memberSchema(outer, name), outerPath + step]);
  }
}
