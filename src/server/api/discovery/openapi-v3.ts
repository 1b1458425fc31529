// The OpenAPI v3 document of one group and version.

import type { OpenApiSchema } from "../../../model/types/crd.ts";
import type { ServedKind } from "../../../registry/catalog.ts";
import { buildPaths, type PathSyntax, pauseIfDue, stringifyInSlices } from "./openapi-document.ts";
import { Components, type Dialect, PLAIN_SCALARS } from "./openapi-schemas.ts";
import { OPENAPI_INFO } from "./version.ts";

const DIALECT: Dialect = {
  referencePrefix: "#/components/schemas/",
  scalars: {
    ...PLAIN_SCALARS,
    quantity: { oneOf: [{ type: "string" }, { type: "number" }] },
    intOrString: { format: "int-or-string", oneOf: [{ type: "integer" }, { type: "string" }] },
    json: { "x-kubernetes-preserve-unknown-fields": true },
  },
  // OpenAPI v3 ignores the siblings of a `$ref`.
  extendable: (reference) => ({ allOf: [reference] }),
};

const SYNTAX: PathSyntax = {
  parameter: (name, place) => ({
    name,
    in: place,
    required: place === "path" || undefined,
    schema: { type: "string" },
  }),
  operation: ({ code, body, query }, { description, schema }) => ({
    responses: { [code]: { description, content: { "application/json": { schema } } } },
    parameters: body && query.map((name) => SYNTAX.parameter(name, "query")),
    requestBody: body && {
      required: true,
      content: Object.fromEntries(body.mediaTypes.map((type) => [type, { schema: body.schema }])),
    },
  }),
};

export async function openApiV3(kinds: readonly ServedKind[]): Promise<Buffer> {
  const components = new Components(DIALECT);
  const paths: [string, object][] = [];
  for (const kind of kinds) {
    await pauseIfDue();
    paths.push(...buildPaths(kind, components.reference(addKind(components, kind)), SYNTAX));
  }
  return stringifyInSlices(
    new Map<string, unknown>([
      ["openapi", "3.0.0"],
      ["info", OPENAPI_INFO],
      ["paths", new Map(paths)],
      ["components", new Map([["schemas", components.schemas]])],
    ]),
  );
}

function addKind(components: Components, kind: ServedKind): string {
  if (!kind.custom) return components.addBuiltIn(kind.type, kind.schema);
  const schema: OpenApiSchema = kind.custom.openApiSchema;
  const common = components.objectProperties();
  const properties = { ...common, ...schema.properties, metadata: common.metadata };
  return components.add(kind.type, { ...schema, type: "object", properties });
}
