// The kinds table as OpenAPI schemas: types and how lists merge, without descriptions.
// Upstream: k8s.io/kubernetes/pkg/generated/openapi.

import type { JsonObject } from "../../../base/json.ts";
import { isJsonObject } from "../../../base/json.ts";
import {
  type Field,
  type ListSchema,
  objectMetaSchema,
  type ScalarSchema,
  type Schema,
  type StructSchema,
} from "../../../model/schema.ts";
import type { ServedKind } from "../../../registry/catalog.ts";

const SCALARS: Readonly<Record<ScalarSchema["type"], JsonObject>> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  double: { type: "number", format: "double" },
  bytes: { type: "string", format: "byte" },
  time: { type: "string", format: "date-time" },
  microTime: { type: "string", format: "date-time" },
  quantity: { oneOf: [{ type: "string" }, { type: "number" }] },
  intOrString: { format: "int-or-string", oneOf: [{ type: "integer" }, { type: "string" }] },
  json: { "x-kubernetes-preserve-unknown-fields": true },
};
/** Shapes that have no one JSON type get a name, which `kubectl explain` shows in its place. */
const NAMED_SCALARS: Readonly<Partial<Record<ScalarSchema["type"], string>>> = {
  quantity: "io.k8s.apimachinery.pkg.api.resource.Quantity",
  intOrString: "io.k8s.apimachinery.pkg.util.intstr.IntOrString",
};
/** Upstream's names, for the groups that lie outside `io.k8s.api`. */
const PACKAGES: ReadonlyMap<string, string> = new Map([
  ["meta", "io.k8s.apimachinery.pkg.apis"],
  ["apiextensions", "io.k8s.apiextensions-apiserver.pkg.apis"],
  ["apiregistration", "io.k8s.kube-aggregator.pkg.apis"],
  ["kubevouch", "io"],
]);

/** The schemas of one document: those of the kinds added, and all that they refer to. */
export class Components {
  readonly schemas = new Map<string, JsonObject>();

  /** Gives a reference to the kind's schema. */
  add(served: ServedKind): JsonObject {
    const { group, version, kind } = served.type;
    const name = served.custom
      ? this.#custom([...group.split(".").reverse(), version, kind].join("."), served.custom.openApiSchema)
      : this.#struct(served.schema as StructSchema);
    this.schemas.set(name, {
      ...this.schemas.get(name),
      "x-kubernetes-group-version-kind": [{ group, version, kind }],
    });
    return referenceTo(name);
  }

  #custom(name: string, schema: JsonObject): string {
    const metadata = { allOf: [this.#shape(objectMetaSchema())] };
    const declared = isJsonObject(schema.properties) ? schema.properties : {};
    const properties = { apiVersion: SCALARS.string, kind: SCALARS.string, ...declared, metadata };
    this.schemas.set(name, { ...schema, type: "object", properties });
    return name;
  }

  #struct({ name: tableName = "", fields, atomic }: StructSchema): string {
    const name = `${PACKAGES.get(tableName.split("/")[0] ?? "") ?? "io.k8s.api"}.${tableName.replace("/", ".")}`;
    if (this.schemas.has(name)) return name;
    // Registered while still empty, for the fields that lead back to it.
    const properties: JsonObject = {};
    this.schemas.set(name, { type: "object", properties, ...mapType(atomic) });
    for (const field of fields.values()) properties[field.name] = this.#field(field);
    return name;
  }

  #field({ schema, patchStrategy, mergeKey }: Field): JsonObject {
    const shape = this.#shape(schema);
    return {
      // OpenAPI ignores the siblings of a `$ref`, so the reference is wrapped in `allOf`.
      ...(shape.$ref ? { allOf: [shape] } : shape),
      "x-kubernetes-patch-strategy": patchStrategy?.join(","),
      "x-kubernetes-patch-merge-key": mergeKey,
    };
  }

  #shape(schema: Schema): JsonObject {
    switch (schema.type) {
      case "struct":
        return referenceTo(this.#struct(schema));
      case "map":
        return { type: "object", additionalProperties: this.#shape(schema.values), ...mapType(schema.atomic) };
      case "list":
        return this.#list(schema);
      default:
        return this.#scalar(schema.type === "choice" ? "json" : schema.type);
    }
  }

  #list({ items, listType, keys }: ListSchema): JsonObject {
    return {
      type: "array",
      items: this.#shape(items),
      "x-kubernetes-list-type": listType,
      "x-kubernetes-list-map-keys": listType === "map" ? keys.map(({ name }) => name) : undefined,
    };
  }

  #scalar(type: ScalarSchema["type"]): JsonObject {
    const name = NAMED_SCALARS[type];
    if (!name) return SCALARS[type];
    this.schemas.set(name, SCALARS[type]);
    return referenceTo(name);
  }
}

function referenceTo(name: string): JsonObject {
  return { $ref: `#/components/schemas/${name}` };
}

function mapType(atomic: boolean): JsonObject {
  return atomic ? { "x-kubernetes-map-type": "atomic" } : {};
}
