// The kinds table as OpenAPI schemas: types, required fields, enums and how lists merge, without descriptions.
// Upstream: k8s.io/kubernetes/pkg/generated/openapi.

import type { JsonObject } from "../../../base/json.ts";
import type { GroupVersionKind } from "../../../model/objects.ts";
import {
  type Field,
  type ListSchema,
  objectMetaSchema,
  type ScalarSchema,
  type Schema,
  type StructSchema,
} from "../../../model/schema.ts";

type ScalarSchemas = Readonly<Record<ScalarSchema["type"], JsonObject>>;

/** What OpenAPI v2 and v3 spell differently. */
export interface Dialect {
  readonly referencePrefix: string;
  readonly scalars: ScalarSchemas;
  /** Makes a reference fit to stand beside other keywords. */
  extendable(reference: JsonObject): JsonObject;
}

export const PLAIN_SCALARS = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  double: { type: "number", format: "double" },
  bytes: { type: "string", format: "byte" },
  time: { type: "string", format: "date-time" },
  microTime: { type: "string", format: "date-time" },
} satisfies Partial<ScalarSchemas>;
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

/** The named schemas of one document: those that were added, and all that they refer to. */
export class Components {
  readonly schemas = new Map<string, JsonObject>();
  readonly #dialect: Dialect;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  /** Gives the schema's name. */
  addBuiltIn(kind: GroupVersionKind, schema: Schema): string {
    const name = this.#struct(schema as StructSchema);
    this.schemas.set(name, withKind(kind, this.schemas.get(name)));
    return name;
  }

  /**
   * Adds a kind that is not in the table, and gives its schema's name. A name that is taken gets a suffix, so no CRD can
   * replace the schema of a built-in kind that was added before it.
   */
  add(kind: GroupVersionKind, schema: JsonObject, wanted = reversedName(kind)): string {
    const name = this.schemas.has(wanted) ? `${wanted}_v2` : wanted;
    this.schemas.set(name, withKind(kind, schema));
    return name;
  }

  reference(name: string): JsonObject {
    return { $ref: this.#dialect.referencePrefix + name };
  }

  /** The properties that every object has, whatever its CRD declares. */
  objectProperties(): JsonObject {
    const metadata = this.#dialect.extendable(this.#shape(objectMetaSchema()));
    return { apiVersion: PLAIN_SCALARS.string, kind: PLAIN_SCALARS.string, metadata };
  }

  #struct({ name: tableName = "", fields, atomic }: StructSchema): string {
    const name = `${PACKAGES.get(tableName.split("/")[0] ?? "") ?? "io.k8s.api"}.${tableName.replace("/", ".")}`;
    if (this.schemas.has(name)) return name;
    const required = [...fields.values()].filter((field) => field.required).map((field) => field.name);
    // Registered while still empty, for the fields that lead back to it.
    const properties: JsonObject = {};
    this.schemas.set(name, {
      type: "object",
      required: required.length > 0 ? required : undefined,
      properties: fields.size > 0 ? properties : undefined,
      ...mapType(atomic),
    });
    for (const field of fields.values()) properties[field.name] = this.#field(field);
    return name;
  }

  #field({ schema, patchStrategy, mergeKey, enum: values }: Field): JsonObject {
    const shape = this.#shape(schema, values);
    return {
      ...(shape.$ref ? this.#dialect.extendable(shape) : shape),
      "x-kubernetes-patch-strategy": patchStrategy?.join(","),
      "x-kubernetes-patch-merge-key": mergeKey,
    };
  }

  #shape(schema: Schema, values?: Field["enum"]): JsonObject {
    switch (schema.type) {
      case "struct":
        return this.reference(this.#struct(schema));
      case "map":
        return { type: "object", additionalProperties: this.#shape(schema.values), ...mapType(schema.atomic) };
      case "list":
        return this.#list(schema, values);
      default:
        return { ...this.#scalar(schema.type === "choice" ? "json" : schema.type), enum: values };
    }
  }

  #list({ items, listType, keys }: ListSchema, values: Field["enum"]): JsonObject {
    return {
      type: "array",
      items: this.#shape(items, values),
      "x-kubernetes-list-type": listType,
      "x-kubernetes-list-map-keys": listType === "map" ? keys.map(({ name }) => name) : undefined,
    };
  }

  #scalar(type: ScalarSchema["type"]): JsonObject {
    const [name, schema] = [NAMED_SCALARS[type], this.#dialect.scalars[type]];
    if (!name) return schema;
    this.schemas.set(name, schema);
    return this.reference(name);
  }
}

function reversedName({ group, version, kind }: GroupVersionKind): string {
  return [...group.split(".").reverse(), version, kind].join(".");
}

function withKind({ group, version, kind }: GroupVersionKind, schema: JsonObject | undefined): JsonObject {
  return { ...schema, "x-kubernetes-group-version-kind": [{ group, version, kind }] };
}

function mapType(atomic: boolean): JsonObject {
  return atomic ? { "x-kubernetes-map-type": "atomic" } : {};
}
