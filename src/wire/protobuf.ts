// Reads Kubernetes' protobuf bodies by the field numbers in the kinds table.
// Upstream: k8s.io/apimachinery/pkg/runtime/serializer/protobuf/protobuf.go.

import type { JsonObject } from "../base/json.ts";
import { setOwn } from "../base/json.ts";
import { messageOf } from "../base/usage-error.ts";
import { parseApiVersion } from "../model/objects.ts";
import { type ChoiceSchema, type Field, type Schema, schemaOf } from "../model/schema.ts";
import { badRequest } from "../model/status.ts";
import { coerceToSchema } from "./coerce.ts";
import { describePath, MAX_TYPED_DEPTH, type Path, utf8Text } from "./decoded.ts";
import { bytesOf, firstFields, forEachField, packedVarints, type WireValue } from "./protobuf-fields.ts";
import { PROTOBUF_SCALARS, textOf } from "./protobuf-scalars.ts";

const MAGIC = "k8s\0";

/** A message's fields by number. An inlined struct is a layout of its own. */
type MessageLayout = Map<number, Field | MessageLayout>;

const layouts = new WeakMap<ReadonlyMap<string, Field>, MessageLayout>();

/** The object's JSON form, with the apiVersion and kind of its envelope. */
export function parseProtobuf(bytes: Uint8Array): unknown {
  // A failure leaves the path where it happened.
  const path: Path = [];
  try {
    const { apiVersion, kind, content } = openEnvelope(bytes);
    const schema = schemaOf({ ...parseApiVersion(apiVersion), kind });
    if (schema?.type !== "struct") throw new Error(`${quoted(kind)} of ${quoted(apiVersion)} is no built-in kind`);
    return coerceToSchema(readInto({ apiVersion, kind }, content, cachedMessageLayout(schema.fields), path), schema)
      .value;
  } catch (error) {
    throw badRequest(`not valid protobuf in ${describePath(path)}: ${messageOf(error)}`);
  }
}

function quoted(name: string): string {
  return JSON.stringify(name.slice(0, 100));
}

function openEnvelope(bytes: Uint8Array): { apiVersion: string; kind: string; content: Uint8Array } {
  if (utf8Text(bytes.subarray(0, MAGIC.length)) !== MAGIC) throw new Error('it must start with "k8s" and a zero byte');
  const [, type, content] = firstFields(bytes.subarray(MAGIC.length));
  const [, apiVersion, kind] = firstFields(type);
  return { apiVersion: textOf(apiVersion), kind: textOf(kind), content: bytesOf(content) };
}

function cachedMessageLayout(fields: ReadonlyMap<string, Field>): MessageLayout {
  const known = layouts.get(fields);
  if (known) return known;
  const layout: MessageLayout = new Map();
  for (const field of fields.values()) place(field, field.protobuf ?? [], layout);
  layouts.set(fields, layout);
  return layout;
}

function place(field: Field, [number, ...inner]: readonly number[], layout: MessageLayout): void {
  if (number === undefined) return;
  if (!layout.has(number)) layout.set(number, inner.length > 0 ? new Map() : field);
  place(field, inner, layout.get(number) as MessageLayout);
}

function readInto(target: JsonObject, message: WireValue, layout: MessageLayout, path: Path): JsonObject {
  if (path.length > MAX_TYPED_DEPTH) throw new Error(`it is nested more than ${MAX_TYPED_DEPTH} deep`);
  forEachField(message, (number, value) => {
    const field = layout.get(number);
    if (field instanceof Map) {
      readInto(target, value, field, path);
    } else if (field) {
      path.push(field.name);
      target[field.name] = read(value, field.schema, path, target[field.name]);
      path.pop();
    }
  });
  return target;
}

/** A field that comes again adds to a list, a map or a struct, and replaces anything else. */
function read(value: WireValue, schema: Schema, path: Path, earlier?: unknown): unknown {
  switch (schema.type) {
    case "struct":
      return readInto((earlier ?? {}) as JsonObject, value, cachedMessageLayout(schema.fields), path);
    case "list":
      return addItems((earlier ?? []) as unknown[], value, schema.items, path);
    case "map":
      return addEntry((earlier ?? {}) as JsonObject, value, schema.values, path);
    case "choice":
      return readChoice(value, schema, path);
    default:
      return PROTOBUF_SCALARS[schema.type](value);
  }
}

function addItems(list: unknown[], value: WireValue, items: Schema, path: Path): unknown[] {
  const packed = typeof value === "object" && (items.type === "int32" || items.type === "int64");
  for (const item of packed ? packedVarints(value) : [value]) {
    path.push(list.length);
    list.push(read(item, items, path));
    path.pop();
  }
  return list;
}

function addEntry(map: JsonObject, entry: WireValue, values: Schema, path: Path): JsonObject {
  const [, keyBytes, value] = firstFields(entry);
  const key = textOf(keyBytes);
  path.push(key);
  setOwn(map, key, value === undefined ? null : readMapValue(value, values, path));
  path.pop();
  return map;
}

/** A map cannot hold a list directly, so a message wraps it. */
function readMapValue(value: WireValue, schema: Schema, path: Path): unknown {
  if (schema.type !== "list") return read(value, schema, path);
  const list: unknown[] = [];
  forEachField(value, (number, item) => number === 1 && addItems(list, item, schema.items, path));
  return list;
}

/** Of the alternatives that were sent, the last one counts. */
function readChoice(message: WireValue, { fields }: ChoiceSchema, path: Path): unknown {
  const sent = readInto({}, message, cachedMessageLayout(fields), path);
  return [...fields.keys()].map((name) => sent[name]).findLast((value) => value !== undefined) ?? null;
}
