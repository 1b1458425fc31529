// A structural schema gives every field one type, outside of allOf, anyOf, oneOf and not. Pruning depends on that.

import { equalJson, own } from "../../base/json.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import { memberSchema } from "../../model/custom-schema.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { typeMustBe } from "./schema-keywords.ts";

/** A schema and the path to it in the definition. */
export type Located = readonly [OpenApiSchema, string];

const EMBEDDED = "x-kubernetes-embedded-resource";
const PRESERVE = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING = "x-kubernetes-int-or-string";
const INT_OR_STRING_CHOICE = [{ type: "integer" }, { type: "string" }];
const RESOURCE_FIELDS = Object.entries({ apiVersion: "string", kind: "string", metadata: "object" });
const ONLY_OUTSIDE_JUNCTORS = [
  ...["type", "title", "description", "default", "nullable", "additionalProperties", EMBEDDED, PRESERVE, INT_OR_STRING],
  ...["list-type", "list-map-keys", "map-type", "validations"].map((name) => `x-kubernetes-${name}`),
];

export function* fieldsOf({ items, properties, additionalProperties }: OpenApiSchema, at: string): Iterable<Located> {
  if (items && !Array.isArray(items)) yield [items, `${at}.items`];
  for (const [name, schema] of Object.entries(properties ?? {})) yield [schema, `${at}.properties[${name}]`];
  if (typeof additionalProperties === "object") yield [additionalProperties, `${at}.additionalProperties`];
}

export function* junctorsOf(schema: OpenApiSchema, at: string): Iterable<Located> {
  for (const junctor of ["allOf", "anyOf", "oneOf"] as const) {
    for (const [index, each] of schema[junctor]?.entries() ?? []) yield [each, `${at}.${junctor}[${index}]`];
  }
  if (schema.not) yield [schema.not, `${at}.not`];
}

export function* structuralCauses(root: OpenApiSchema, at: string): Causes {
  if (root.type && root.type !== "object") yield invalidValue(`${at}.type`, root.type, "must be object at the root");
  const { type, default: _, properties = {}, ...rest } = own(root.properties, "metadata") ?? {};
  if (Object.keys(rest).length > 0 || Object.keys(properties).some((key) => key !== "name" && key !== "generateName")) {
    yield forbiddenField(`${at}.properties[metadata]`, "only name and generateName can be restricted");
  }
  for (const junctor of junctorsOf(root, at)) yield* undeclaredCauses(junctor, [root, at]);
  yield* nodeCauses(root, at, true);
}

function* nodeCauses(schema: OpenApiSchema, at: string, isRoot: boolean): Causes {
  if (schema[EMBEDDED]) yield* typeMustBe("object", schema, at, "for an embedded resource");
  else if (!schema.type && !schema[INT_OR_STRING] && !schema[PRESERVE]) yield required(`${at}.type`);
  if (schema.type === "array" && !schema.items) yield required(`${at}.items`);
  for (const keyword of schema[INT_OR_STRING] ? [PRESERVE, EMBEDDED] : []) {
    if (schema[keyword]) yield invalidValue(`${at}.${keyword}`, true, `cannot stand beside ${INT_OR_STRING}`);
  }
  if (isRoot || schema[EMBEDDED]) yield* resourceCauses(schema, at);
  for (const [junctor, where] of junctorsOf(withoutIntOrString(schema), at))
    yield* junctorCauses(junctor, where, isRoot);
  for (const [field, where] of fieldsOf(schema, at)) yield* nodeCauses(field, where, false);
}

function* resourceCauses(schema: OpenApiSchema, at: string): Causes {
  if (schema.additionalProperties !== undefined) {
    yield forbiddenField(`${at}.additionalProperties`, "cannot be used for a whole resource");
  }
  if (schema[EMBEDDED] && !schema[PRESERVE] && !schema.properties) {
    yield required(`${at}.properties`, `an embedded resource needs properties or ${PRESERVE}`);
  }
  for (const [name, type] of RESOURCE_FIELDS) {
    const field = own(schema.properties, name);
    if (field && field.type !== type)
      yield invalidValue(`${at}.properties[${name}].type`, field.type, `must be ${type}`);
  }
}

/** The one place where a junctor may name types is the spelled-out form of int-or-string. */
function withoutIntOrString(schema: OpenApiSchema): OpenApiSchema {
  const without = (each: OpenApiSchema): OpenApiSchema =>
    equalJson(each.anyOf, INT_OR_STRING_CHOICE) ? { ...each, anyOf: undefined } : each;
  return { ...without(schema), allOf: schema.allOf?.map((each, index) => (index === 0 ? without(each) : each)) };
}

function* junctorCauses(schema: OpenApiSchema, at: string, isRoot: boolean): Causes {
  for (const keyword of ONLY_OUTSIDE_JUNCTORS) {
    if (schema[keyword] !== undefined)
      yield forbiddenField(`${at}.${keyword}`, "not allowed under allOf, anyOf, oneOf or not");
  }
  if (isRoot && own(schema.properties, "metadata")) {
    yield forbiddenField(`${at}.properties[metadata]`, "not allowed under allOf, anyOf, oneOf or not");
  }
  for (const [each, where] of junctorsOf(schema, at)) yield* junctorCauses(each, where, isRoot);
  for (const [each, where] of fieldsOf(schema, at)) yield* junctorCauses(each, where, false);
}

/** Whatever a junctor of the root restricts must also be declared outside it. */
function* undeclaredCauses(
  [junctor, at]: Located,
  [outer, outerAt]: readonly [OpenApiSchema | undefined, string],
): Causes {
  if (!outer) return yield required(outerAt, `because it is named in ${at}`);
  for (const each of junctorsOf(junctor, at)) yield* undeclaredCauses(each, [outer, outerAt]);
  if (junctor.items) yield* undeclaredCauses([junctor.items, `${at}.items`], [outer.items, `${outerAt}.items`]);
  for (const [name, each] of Object.entries(junctor.properties ?? {})) {
    const step = `.properties[${name}]`;
    yield* undeclaredCauses([each, at + step], [memberSchema(outer, name), outerAt + step]);
  }
}
