// The OpenAPI v2 document, which holds every kind. Terraform, Helm 3 and older kubectls take their types from it.
// Upstream: k8s.io/apiextensions-apiserver/pkg/controller/openapi.

import { type JsonObject, setOwn } from "../../../base/json.ts";
import { memberSchema } from "../../../model/custom-schema.ts";
import type { ResourceType } from "../../../model/kinds.ts";
import { schemaOf } from "../../../model/schema.ts";
import type { OpenApiSchema } from "../../../model/types/crd.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import { buildPaths, type PathSyntax, pauseIfDue, stringifyInSlices } from "./openapi-document.ts";
import { Components, type Dialect, PLAIN_SCALARS } from "./openapi-schemas.ts";
import { encodeOpenApiV2 } from "./openapi-v2-protobuf.ts";
import { OPENAPI_INFO } from "./version.ts";

const DIALECT: Dialect = {
  referencePrefix: "#/definitions/",
  scalars: {
    ...PLAIN_SCALARS,
    quantity: { type: "string" },
    intOrString: { type: "string", format: "int-or-string" },
    json: {},
  },
  extendable: (reference) => reference,
};

const SYNTAX: PathSyntax = {
  parameter: (name, place) => ({ name, in: place, required: place === "path" || undefined, type: "string" }),
  operation: ({ code, body, query }, response) => ({
    consumes: body?.mediaTypes,
    produces: ["application/json"],
    parameters: body && [
      { name: "body", in: "body", required: true, schema: body.schema },
      ...query.map((name) => SYNTAX.parameter(name, "query")),
    ],
    responses: { [code]: response },
  }),
};

const LIST_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ListMeta";
const LIST_META_SCHEMA = {
  type: "object",
  properties: {
    selfLink: PLAIN_SCALARS.string,
    resourceVersion: PLAIN_SCALARS.string,
    continue: PLAIN_SCALARS.string,
    remainingItemCount: PLAIN_SCALARS.int64,
  },
};

/** The keywords of a CRD's schema that are published as they are, besides the extensions. */
const PLAIN_KEYWORDS: ReadonlySet<string> = new Set([
  ...["type", "format", "title", "description", "enum", "pattern", "minLength", "maxLength"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ...["minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"],
]);

export async function openApiV2Json(kinds: readonly ServedKind[]): Promise<Buffer> {
  return stringifyInSlices(await buildDocument(kinds));
}

export async function openApiV2Protobuf(kinds: readonly ServedKind[]): Promise<Buffer> {
  return encodeOpenApiV2(await buildDocument(kinds));
}

/** `kinds` has the built-in ones first. The document's large objects are `Map`s. */
async function buildDocument(kinds: readonly ServedKind[]): Promise<ReadonlyMap<string, unknown>> {
  const components = new Components(DIALECT);
  components.schemas.set(LIST_META, LIST_META_SCHEMA);
  const paths: [string, object][] = [];
  for (const kind of kinds) {
    await pauseIfDue();
    const name = kind.custom
      ? components.add(kind.type, await convertRoot(kind.custom.openApiSchema, components.objectProperties()))
      : addBuiltIn(components, kind);
    if (kind.type.verbs.includes("list")) addList(components, kind.type, name);
    paths.push(...buildPaths(kind, components.reference(name), SYNTAX));
  }
  return new Map<string, unknown>([
    ["swagger", "2.0"],
    ["info", OPENAPI_INFO],
    ["paths", new Map(paths)],
    ["definitions", components.schemas],
  ]);
}

function addBuiltIn(components: Components, { type, schema }: ServedKind): string {
  for (const { kind } of type.subresources) {
    const body = schemaOf(kind);
    if (body) components.addBuiltIn(kind, body);
  }
  return components.addBuiltIn(type, schema);
}

function addList(components: Components, type: ResourceType, itemName: string): void {
  const kind = { group: type.group, version: type.version, kind: type.listKind ?? `${type.kind}List` };
  const items = { type: "array", items: components.reference(itemName) };
  const properties = { ...components.objectProperties(), metadata: components.reference(LIST_META), items };
  components.add(kind, { type: "object", required: ["items"], properties }, itemName.replace(/[^.]*$/, kind.kind));
}

async function convertRoot(schema: OpenApiSchema, objectProperties: JsonObject): Promise<JsonObject> {
  if (schema["x-kubernetes-preserve-unknown-fields"]) return { type: "object" };
  const root = await convert(schema, objectProperties);
  return { ...root, type: "object", properties: { ...(root.properties as JsonObject), ...objectProperties } };
}

/**
 * Clients refuse a field that is not among an object's properties, and v2 has no way to allow null. So wherever the
 * server accepts more than v2 can say, the type is left open.
 */
async function convert(schema: OpenApiSchema, objectProperties: JsonObject): Promise<JsonObject> {
  await pauseIfDue();
  const { type, nullable, items, properties, additionalProperties } = schema;
  const result = Object.fromEntries(
    Object.entries(schema).filter(([key]) => PLAIN_KEYWORDS.has(key) || key.startsWith("x-kubernetes-")),
  );
  const isOpen = nullable || schema["x-kubernetes-preserve-unknown-fields"];
  if (nullable || (isOpen && (type === "object" || type === "array"))) result.type = undefined;
  if (items && !isOpen) result.items = await convert(items, objectProperties);
  if (properties && !isOpen) result.properties = await convertProperties(properties, objectProperties);
  result.additionalProperties =
    typeof additionalProperties === "object"
      ? await convert(additionalProperties, objectProperties)
      : additionalProperties;
  let required = requiredFields(schema);
  if (schema["x-kubernetes-embedded-resource"] && !isOpen) {
    result.properties = Object.assign(result.properties ?? {}, objectProperties);
    required = [...new Set([...required, "kind", "apiVersion"])];
  }
  if (required.length > 0) result.required = required;
  return result;
}

async function convertProperties(
  properties: Readonly<Record<string, OpenApiSchema>>,
  objectProperties: JsonObject,
): Promise<JsonObject> {
  const converted: JsonObject = {};
  for (const name of Object.keys(properties))
    setOwn<unknown>(converted, name, await convert(properties[name] as OpenApiSchema, objectProperties));
  return converted;
}

/** Clients take null for a missing field, so one that may be null cannot be required. */
function requiredFields(schema: OpenApiSchema): string[] {
  return (schema.required ?? []).filter((name) => !memberSchema(schema, name)?.nullable);
}
