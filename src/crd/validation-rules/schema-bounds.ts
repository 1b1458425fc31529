// How large and how many the values of a schema can be: as the schema says, or else as many as fit into one request.
// Upstream: k8s.io/apiserver/pkg/cel/common/schemas.go.
import { own } from "../../base/json.ts";
import { ITEM, KEY, type SizeBounds } from "../../cel/estimate/sizes.ts";
import { escapedNames } from "../../cel/types.ts";
import type { OpenApiSchema } from "../../model/types/crd.ts";
import { MAX_OBJECT_BYTES } from "../../wire/patch/bounds.ts";

export interface SchemaBounds extends SizeBounds {
  /** The fewest bytes that a value takes as JSON. */
  readonly minBytes: number;
}

/** A request without its outermost quotes or brackets. */
const ROOM = MAX_OBJECT_BYTES - 2;
/** The size and the fewest bytes of a text that rules see as another type. */
const FORMATS: Readonly<Record<string, readonly [number, number]>> = {
  duration: [32, 3],
  date: [12, 12],
  "date-time": [32, 21],
};
const STRING: OpenApiSchema = { type: "string" };

const leaf = (size: number, minBytes: number): SchemaBounds => ({ size, minBytes, below: () => undefined });

export class SchemaBoundsIndex {
  readonly #root: OpenApiSchema;
  readonly #known = new Map<OpenApiSchema, SchemaBounds | undefined>();

  constructor(root: OpenApiSchema) {
    this.#root = root;
  }

  /** Undefined for a value that is hidden from rules. */
  of(schema: OpenApiSchema): SchemaBounds | undefined {
    if (!this.#known.has(schema)) this.#known.set(schema, this.#derive(schema));
    return this.#known.get(schema);
  }

  #derive(schema: OpenApiSchema): SchemaBounds | undefined {
    const { type, items, additionalProperties, maxLength } = schema;
    if (schema["x-kubernetes-int-or-string"])
      return leaf(maxLength === undefined ? ROOM : 4 * Math.max(maxLength, 0), 1);
    if (type === "string") return stringBounds(schema);
    if (type === "boolean") return leaf(0, 4);
    if (type === "integer" || type === "number") return leaf(0, 1);
    if (type === "array") return items && this.#collection(items, schema.maxItems, 1);
    if (type !== "object") return undefined;
    if (typeof additionalProperties !== "object") return this.#struct(schema);
    return this.#collection(additionalProperties, schema.maxProperties, 6, leaf(0, 2));
  }

  /** `overhead` is the fewest bytes that stand around an item. */
  #collection(
    items: OpenApiSchema,
    max: number | undefined,
    overhead: number,
    key?: SizeBounds,
  ): SchemaBounds | undefined {
    const item = this.of(items);
    if (!item) return undefined;
    const size = max === undefined ? Math.floor(ROOM / (item.minBytes + overhead)) : Math.max(max, 0);
    return { size, minBytes: 2, below: (step) => (step === ITEM ? item : step === KEY ? key : undefined) };
  }

  #struct(schema: OpenApiSchema): SchemaBounds {
    const isResource = schema === this.#root || schema["x-kubernetes-embedded-resource"];
    const required = new Set(schema.required);
    const fields = new Map<string | undefined, SchemaBounds>();
    let minBytes = 2;
    for (const [name, member] of Object.entries((isResource ? resourceMembers(schema) : schema.properties) ?? {})) {
      const bounds = this.of(member);
      if (!bounds) continue;
      // A reserved word can be written without its escape, but then has no bounds.
      fields.set(escapedNames(name).at(-1), bounds);
      if (required.has(name) && member.default === undefined) minBytes += Buffer.byteLength(name) + bounds.minBytes + 4;
    }
    return { size: 0, minBytes, below: (step) => fields.get(step) };
  }
}

function stringBounds({ format = "", maxLength, enum: values }: OpenApiSchema): SchemaBounds {
  const formatted = own(FORMATS, format);
  if (formatted) return leaf(...formatted);
  // A character can take four bytes.
  if (maxLength !== undefined) return leaf(Math.max(maxLength, 0) * (format === "byte" ? 1 : 4), 2);
  if (format === "byte" || !values?.length) return leaf(ROOM, 2);
  return leaf(
    values.reduce<number>((most, value) => Math.max(most, typeof value === "string" ? Buffer.byteLength(value) : 0), 0),
    2,
  );
}

/** A resource's own bounds on these four count only if it declares all of them. */
function resourceMembers({ properties }: OpenApiSchema): OpenApiSchema["properties"] {
  const names = own(properties, "metadata")?.properties;
  const declared = [
    own(properties, "kind"),
    own(properties, "apiVersion"),
    own(names, "name"),
    own(names, "generateName"),
  ];
  if (declared.every((each) => each?.type === "string")) return properties;
  const metadata = { type: "object", properties: { name: STRING, generateName: STRING } };
  return { ...properties, kind: STRING, apiVersion: STRING, metadata };
}

/** How many values of this schema one request can hold. */
export function maxPerRequest({ minBytes }: SchemaBounds): number {
  return Math.floor(MAX_OBJECT_BYTES / (minBytes + 1));
}

/** How many values of each child schema one value of this schema can hold, if the schema limits that. */
export function maxChildren({
  type,
  additionalProperties,
  maxItems,
  maxProperties,
}: OpenApiSchema): number | undefined {
  const max = type === "array" ? maxItems : type === "object" && additionalProperties !== undefined ? maxProperties : 1;
  return max === undefined ? undefined : Math.max(max, 0);
}
