// The shape of each kind: what decoding, strategic merge and server-side apply need to know of its fields.

import { own } from "../base/json.ts";
import kinds from "./generated/kinds.json" with { type: "json" };
import structs from "./generated/structs.json" with { type: "json" };
import { OWN_TYPES } from "./kinds.ts";
import { apiVersionOf, type GroupVersionKind } from "./objects.ts";
import type { OpenApiSchema } from "./types/crd.ts";
import { OWN_GROUP, OWN_VERSION } from "./types/kubevouch.ts";

/** Schemas can contain themselves, so a walk follows a value and never a schema alone. */
export type Schema = StructSchema | MapSchema | ListSchema | ChoiceSchema | ScalarSchema;

export interface StructSchema {
  readonly type: "struct";
  /** Its name in the kinds table, such as `core/v1.Pod`. */
  readonly name?: string;
  /** By JSON name, in upstream's order. The fields of an inlined struct lie among those of its parent. */
  readonly fields: ReadonlyMap<string, Field>;
  /** One manager owns the whole of it. */
  readonly atomic: boolean;
  /** At the root of a custom kind, whose objects are pruned by this and may hold values of any type until validated. */
  readonly prunedBy?: OpenApiSchema;
}

export interface MapSchema {
  readonly type: "map";
  readonly values: Schema;
  readonly atomic: boolean;
}

export interface ListSchema {
  readonly type: "list";
  readonly items: Schema;
  readonly listType: "atomic" | "set" | "map";
  /** The fields that identify an item of a `map` list, each with the value that counts where it is left out. */
  readonly keys: readonly { readonly name: string; readonly default?: unknown }[];
}

/** One of several shapes, told apart by the JSON type of the value. */
export interface ChoiceSchema {
  readonly type: "choice";
  readonly fields: ReadonlyMap<string, Field>;
}

/** `json` is any JSON value. */
const SCALAR_TYPES = [
  "string",
  "boolean",
  "int32",
  "int64",
  "double",
  "bytes",
  "time",
  "microTime",
  "quantity",
  "intOrString",
  "json",
] as const;

export interface ScalarSchema {
  readonly type: (typeof SCALAR_TYPES)[number];
}

export interface Field {
  readonly name: string;
  readonly schema: Schema;
  /** A pointer is empty only when it is absent, so its `0`, `""` or `false` is kept. */
  readonly pointer: boolean;
  /** Whether the field is left out when empty. If not, it is always present: as a zero value, or as null. */
  readonly omitEmpty: boolean;
  /** The numbers of the inlined messages that hold the field, then its own. Absent if protobuf does not carry it. */
  readonly protobuf?: readonly number[];
  readonly patchStrategy?: readonly ("merge" | "retainKeys" | "replace")[];
  readonly mergeKey?: string;
  /** As upstream's OpenAPI declares it. Its validation lets a few such fields be empty. */
  readonly required?: boolean;
  /** The values that upstream's OpenAPI allows a string, or each string of a list. */
  readonly enum?: readonly string[];
}

/** An entry of `generated/structs.json`. */
export interface StructRow {
  readonly atomic?: boolean;
  readonly choice?: boolean;
  readonly fields: Readonly<Record<string, FieldRow>>;
}

export interface FieldRow extends Pick<Field, "protobuf" | "patchStrategy" | "mergeKey" | "required" | "enum"> {
  /** A scalar type or a struct's name, after any of `*` (pointer to), `[]` (list of) and `{}` (map of). */
  readonly type: string;
  readonly always?: boolean;
  readonly atomic?: boolean;
  readonly listType?: ListSchema["listType"];
  readonly keys?: ListSchema["keys"];
}

/** A kind's struct is named `kubevouch/v1.KIND`. */
const OWN_STRUCTS: Readonly<Record<string, StructRow>> = {
  "kubevouch/v1.KeyReview": buildKindRow({ status: { type: "*kubevouch/v1.KeysStatus" } }),
  "kubevouch/v1.KeyRotation": buildKindRow({
    spec: { type: "kubevouch/v1.KeyRotationSpec", always: true },
    status: { type: "*kubevouch/v1.KeysStatus" },
  }),
  "kubevouch/v1.KeyRotationSpec": { fields: { dropOld: { type: "boolean" } } },
  "kubevouch/v1.KeysStatus": { fields: { keys: { type: "[]kubevouch/v1.KeyStatus" } } },
  "kubevouch/v1.KeyStatus": {
    fields: {
      id: { type: "string" },
      algorithm: { type: "string" },
      use: { type: "string" },
      source: { type: "string" },
      creationTimestamp: { type: "*time" },
      verifiesUntil: { type: "*time" },
      signedLegacyTokens: { type: "boolean" },
    },
  },
  "kubevouch/v1.Revocation": buildKindRow({
    spec: { type: "kubevouch/v1.RevocationSpec", always: true },
    status: { type: "*kubevouch/v1.RevocationStatus" },
  }),
  "kubevouch/v1.RevocationSpec": {
    fields: {
      username: { type: "string" },
      exceptCredentialIDs: { type: "[]string" },
      credentialIDs: { type: "[]string" },
      certificate: { type: "string" },
      expirationTimestamp: { type: "*time" },
      reason: { type: "string" },
    },
  },
  "kubevouch/v1.RevocationStatus": {
    fields: {
      confirmed: { type: "[]kubevouch/v1.ConfirmedExpiry" },
      revokedAt: { type: "string" },
      bootstrapTokens: { type: "[]kubevouch/v1.OlderBootstrapToken" },
    },
  },
  "kubevouch/v1.OlderBootstrapToken": {
    fields: { id: { type: "string" }, tag: { type: "string" }, ended: { type: "boolean" } },
  },
  "kubevouch/v1.ConfirmedExpiry": {
    fields: { credentialID: { type: "string" }, expirationTimestamp: { type: "*time" } },
  },
};

const rows = structs as unknown as Readonly<Record<string, StructRow>>;
const built = new Map<string, Schema>(SCALAR_TYPES.map((type) => [type, { type }]));

/** The schema of a served kind or of a subresource's body. DeleteOptions are the same in every group and version. */
export function schemaOf(kind: GroupVersionKind): Schema | undefined {
  if (kind.kind === "DeleteOptions") return getSchema("meta/v1.DeleteOptions");
  const name = own(own<Record<string, string>>(kinds, apiVersionOf(kind)), kind.kind) ?? ownStructName(kind);
  return name === undefined ? undefined : getSchema(name);
}

export function objectMetaSchema(): Schema {
  return getSchema("meta/v1.ObjectMeta");
}

/** By its name in the kinds table, such as `core/v1.Container`. */
export function getSchema(name: string): Schema {
  return built.get(name) ?? buildStruct(name);
}

function buildStruct(name: string): Schema {
  const row = rows[name] ?? OWN_STRUCTS[name];
  if (!row) throw new Error(`the kinds table lacks ${name}`);
  const fields = new Map<string, Field>();
  const schema: Schema = row.choice
    ? { type: "choice", fields }
    : { type: "struct", name, fields, atomic: !!row.atomic };
  // Registered while still empty, for the fields that lead back to it.
  built.set(name, schema);
  for (const [fieldName, field] of Object.entries(row.fields)) fields.set(fieldName, buildField(fieldName, field));
  return schema;
}

function buildField(name: string, row: FieldRow): Field {
  const { type, always, protobuf, patchStrategy, mergeKey, required } = row;
  const pointer = type.startsWith("*");
  const schema = buildFieldSchema({ ...row, type: pointer ? type.slice(1) : type });
  return { name, schema, pointer, omitEmpty: !always, protobuf, patchStrategy, mergeKey, required, enum: row.enum };
}

function buildFieldSchema({ type, atomic, listType = "atomic", keys = [] }: FieldRow): Schema {
  if (type.startsWith("[]")) return { type: "list", items: buildFieldSchema({ type: type.slice(2) }), listType, keys };
  if (type.startsWith("{}"))
    return { type: "map", values: buildFieldSchema({ type: type.slice(2) }), atomic: !!atomic };
  const schema = getSchema(type);
  return schema.type === "struct" && atomic !== undefined ? { ...schema, atomic } : schema;
}

function ownStructName({ group, version, kind }: GroupVersionKind): string | undefined {
  const isOwn = group === OWN_GROUP && version === OWN_VERSION && OWN_TYPES.some((type) => type.kind === kind);
  return isOwn ? `kubevouch/${version}.${kind}` : undefined;
}

function buildKindRow(fields: Readonly<Record<string, FieldRow>>): StructRow {
  const metadata = { type: "meta/v1.ObjectMeta", always: true };
  return { fields: { kind: { type: "string" }, apiVersion: { type: "string" }, metadata, ...fields } };
}
