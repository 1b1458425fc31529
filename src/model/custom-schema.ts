// Converts a CRD's OpenAPI schema to the `Schema` that decoding and server-side apply use.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/schema.
import { own } from "../base/json.ts";
import { type Field, type ListSchema, objectMetaSchema, type Schema, type StructSchema } from "./schema.ts";
import type { OpenApiSchema } from "./types/crd.ts";

const ANY: Schema = { type: "json" };
const STRING: Schema = { type: "string" };
const SCALARS: Readonly<Record<string, Schema>> = {
  string: STRING,
  boolean: { type: "boolean" },
  integer: { type: "int64" },
  number: { type: "double" },
};

export function buildCustomSchema(openApi: OpenApiSchema): StructSchema {
  return { ...convertStruct(openApi, true), prunedBy: openApi };
}

/** The schema of an object's member, whether it is named or one of a map's values. */
export function memberSchema(schema: OpenApiSchema, key: string): OpenApiSchema | undefined {
  const { properties, additionalProperties } = schema;
  return own(properties, key) ?? (typeof additionalProperties === "object" ? additionalProperties : undefined);
}

function convertSchema(schema: OpenApiSchema): Schema {
  if (schema["x-kubernetes-int-or-string"]) return { type: "intOrString" };
  if (schema.type === "array") return convertList(schema);
  if (schema.type !== "object" && !schema.properties) return own(SCALARS, schema.type ?? "") ?? ANY;
  const struct = convertStruct(schema, Boolean(schema["x-kubernetes-embedded-resource"]));
  const values = struct.fields.size === 0 && convertMapValues(schema);
  return values ? { type: "map", values, atomic: struct.atomic } : struct;
}

function convertStruct(schema: OpenApiSchema, isResource: boolean): StructSchema {
  const shapes = new Map(Object.entries(schema.properties ?? {}).map(([name, each]) => [name, convertSchema(each)]));
  if (isResource) shapes.set("apiVersion", STRING).set("kind", STRING).set("metadata", objectMetaSchema());
  const fields = new Map<string, Field>();
  for (const [name, shape] of shapes) fields.set(name, { name, schema: shape, pointer: true, omitEmpty: true });
  return { type: "struct", fields, atomic: schema["x-kubernetes-map-type"] === "atomic" };
}

function convertMapValues(schema: OpenApiSchema): Schema | undefined {
  if (typeof schema.additionalProperties === "object") return convertSchema(schema.additionalProperties);
  return schema.additionalProperties || schema["x-kubernetes-preserve-unknown-fields"] ? ANY : undefined;
}

function convertList({ items = {}, ...schema }: OpenApiSchema): ListSchema {
  const names = schema["x-kubernetes-list-map-keys"] ?? [];
  return {
    type: "list",
    items: convertSchema(items),
    listType: (schema["x-kubernetes-list-type"] ?? "atomic") as ListSchema["listType"],
    keys: names.map((name) => ({ name, default: own(items.properties, name)?.default })),
  };
}
