// Joins Go's types, the protobuf descriptors and OpenAPI into one row for each struct that a kind can hold.
import type { DescriptorProto } from "@bufbuild/protobuf/wkt";
import type { FieldRow, StructRow } from "../../src/model/schema.ts";
import type { GoField, GoType } from "./go-types.ts";
import type { Definition } from "./openapi.ts";

/** Each by the name of the Go type. */
export interface Sources {
  readonly types: ReadonlyMap<string, GoType>;
  readonly messages: ReadonlyMap<string, DescriptorProto>;
  readonly definitions: ReadonlyMap<string, Definition>;
}

/** By Go kind, or by name for the structs that have a JSON form of their own. */
const SCALARS = new Map([
  ["string", "string"],
  ["bool", "boolean"],
  ["int32", "int32"],
  ["int64", "int64"],
  ["float64", "double"],
  ["meta/v1.Time", "time"],
  ["meta/v1.MicroTime", "microTime"],
  ["api/resource.Quantity", "quantity"],
  ["util/intstr.IntOrString", "intOrString"],
  ["meta/v1.FieldsV1", "json"],
  ["pkg/runtime.RawExtension", "json"],
  ["apiextensions/v1.JSON", "json"],
]);
const PREFIXES = new Map([
  ["pointer", "*"],
  ["slice", "[]"],
  ["map", "{}"],
]);

export function shortName(goName: string): string {
  return goName.split("/").slice(-2).join("/");
}

export function deriveStructs(roots: readonly string[], sources: Sources): Record<string, StructRow> {
  const rows = new Map<string, StructRow>();
  const wanted = new Set(roots);
  for (const name of wanted) {
    const type = sources.types.get(name);
    if (!type) throw new Error(`the program has no type ${name}`);
    const definition = sources.definitions.get(name);
    rows.set(shortName(name), {
      atomic: definition?.["x-kubernetes-map-type"] === "atomic" || undefined,
      choice: name.includes(".JSONSchemaPropsOr") || undefined,
      fields: Object.fromEntries(fieldRows(type, [], { ...sources, definition, wanted })),
    });
  }
  return Object.fromEntries([...rows].sort(([a], [b]) => (a < b ? -1 : 1)));
}

interface Context extends Sources {
  /** Of the outermost struct: OpenAPI lists inlined fields there. */
  readonly definition: Definition | undefined;
  /** Takes each struct that a field refers to. */
  readonly wanted: Set<string>;
}

function* fieldRows(type: GoType, within: number[] | undefined, context: Context): Iterable<[string, FieldRow]> {
  for (const field of type.fields) {
    // A kind and its version travel in the envelope, not in the message.
    const protobuf = within && field.name !== "TypeMeta" ? [...within, numberOf(field, type, context)] : undefined;
    if (field.embedded && !jsonTag(field).name) yield* fieldRows(field.type, protobuf, context);
    else yield [jsonTag(field).name || field.name, fieldRow(field, protobuf, context)];
  }
}

function fieldRow(field: GoField, protobuf: number[] | undefined, context: Context): FieldRow {
  const { name, options } = jsonTag(field);
  const omitted = options.includes("omitzero") || (options.includes("omitempty") && field.type.kind !== "struct");
  const property = context.definition?.properties?.[name] ?? {};
  return {
    type: typeOf(field.type, context.wanted),
    protobuf,
    always: !omitted || undefined,
    patchStrategy: field.tags.get("patchStrategy")?.split(",") as FieldRow["patchStrategy"],
    mergeKey: field.tags.get("patchMergeKey"),
    ...ownership(field, property, context),
    required: context.definition?.required?.includes(name) || undefined,
    enum: property.enum ?? property.items?.enum,
  };
}

function ownership(field: GoField, property: Definition, { definitions }: Sources): Partial<FieldRow> {
  const { "x-kubernetes-map-type": mapType, "x-kubernetes-list-type": listType } = property;
  if (field.type.kind !== "slice") return { atomic: mapType && mapType === "atomic" };
  if (!listType && field.tags.has("patchStrategy")) throw new Error(`${field.name} merges but has no list type`);
  const item = definitions.get(field.type.element.name)?.properties;
  const keys = property["x-kubernetes-list-map-keys"]?.map((name) => ({ name, default: item?.[name]?.default }));
  return { listType: listType === "atomic" ? undefined : listType, keys };
}

function typeOf(type: GoType, wanted: Set<string>): string {
  const prefix = PREFIXES.get(type.kind);
  if (prefix) return type.element.kind === "uint8" ? "bytes" : prefix + typeOf(type.element, wanted);
  const scalar = SCALARS.get(type.kind) ?? SCALARS.get(shortName(type.name));
  if (!scalar) wanted.add(type.name);
  return scalar ?? shortName(type.name);
}

function jsonTag({ tags }: GoField): { name: string; options: string[] } {
  const [name = "", ...options] = (tags.get("json") ?? "").split(",");
  return { name, options };
}

function numberOf(field: GoField, parent: GoType, { messages }: Sources): number {
  const number = Number(field.tags.get("protobuf")?.split(",")[1]);
  const names = [field.name, field.tags.get("protobuf")?.match(/name=(\w+)/)?.[1]].map((name) => name?.toLowerCase());
  const described = messages.get(parent.name)?.field.find((candidate) => candidate.number === number);
  if (described && names.includes(described.name.toLowerCase())) return number;
  throw new Error(`the tag and the descriptor of ${parent.name}.${field.name} disagree`);
}
