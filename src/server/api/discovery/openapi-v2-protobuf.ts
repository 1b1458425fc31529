// The OpenAPI v2 document in protobuf, which is the only form that client-go asks for.
// The field numbers are those of OpenAPIv2.proto in github.com/google/gnostic-models.

import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { Awaitable } from "../../../base/async.ts";
import { type JsonObject, own } from "../../../base/json.ts";
import { pauseIfDue } from "./openapi-document.ts";

/** Writes a part of the JSON document into the message that is open. */
type Encoder = (writer: BinaryWriter, value: unknown) => Awaitable<unknown>;

const text =
  (number: number): Encoder =>
  (writer, value) =>
    writer.tag(number, WireType.LengthDelimited).string(value as string);
const flag =
  (number: number): Encoder =>
  (writer, value) =>
    writer.tag(number, WireType.Varint).bool(value as boolean);
const integer =
  (number: number): Encoder =>
  (writer, value) =>
    writer.tag(number, WireType.Varint).int64(value as number);
const double =
  (number: number): Encoder =>
  (writer, value) =>
    writer.tag(number, WireType.Bit64).double(value as number);

function message(number: number, content: Encoder): Encoder {
  return async (writer, value) => {
    await content(writer.tag(number, WireType.LengthDelimited).fork(), value);
    writer.join();
  };
}

function repeated(item: Encoder): Encoder {
  return async (writer, values) => {
    for (const value of values as Iterable<unknown>) {
      await pauseIfDue();
      await item(writer, value);
    }
  };
}

/** The keys that `encoders` lacks are vendor extensions, which go to the field `extensions`. */
function fields(encoders: Readonly<Record<string, Encoder>>, extensions?: number): Encoder {
  const extension = extensions && namedEntry(extensions, ANY);
  return async (writer, object) => {
    for (const [key, value] of entriesOf(object)) {
      if (value === undefined) continue;
      const encode = own(encoders, key);
      if (encode) await encode(writer, value);
      else if (extension) await extension(writer, [key, value]);
      else throw new Error(`OpenAPI v2 has no protobuf field for ${key}`);
    }
  };
}

/** An object with keys of any name is a list of messages that hold a name and a value. */
function named(number: number, content: Encoder): Encoder {
  const entries = repeated(namedEntry(number, content));
  return (writer, object) => entries(writer, entriesOf(object));
}

function namedEntry(number: number, content: Encoder): Encoder {
  const [name, value] = [text(1), message(2, content)];
  return message(number, (writer, entry) => {
    name(writer, (entry as unknown[])[0]);
    return value(writer, (entry as unknown[])[1]);
  });
}

function entriesOf(object: unknown): Iterable<[string, unknown]> {
  return object instanceof Map ? object : Object.entries(object as JsonObject);
}

/** A value of any type travels as YAML, of which JSON is a part. */
const ANY: Encoder = (writer, value) => text(2)(writer, JSON.stringify(value));

const SCHEMA: Encoder = (writer, value) => SCHEMA_FIELDS(writer, value);
const SCHEMA_FIELDS = fields(
  {
    $ref: text(1),
    format: text(2),
    title: text(3),
    description: text(4),
    multipleOf: double(6),
    maximum: double(7),
    exclusiveMaximum: flag(8),
    minimum: double(9),
    exclusiveMinimum: flag(10),
    maxLength: integer(11),
    minLength: integer(12),
    pattern: text(13),
    maxItems: integer(14),
    minItems: integer(15),
    uniqueItems: flag(16),
    maxProperties: integer(17),
    minProperties: integer(18),
    required: repeated(text(19)),
    enum: repeated(message(20, ANY)),
    additionalProperties: message(21, (writer, value) =>
      (typeof value === "boolean" ? flag(2) : message(1, SCHEMA))(writer, value),
    ),
    type: message(22, text(1)),
    items: message(23, message(1, SCHEMA)),
    properties: message(25, named(1, SCHEMA)),
  },
  31,
);

/** By the place of the parameter. */
const PARAMETERS = {
  body: message(1, fields({ name: text(2), in: text(3), required: flag(4), schema: message(5, SCHEMA) })),
  query: message(2, message(3, fields({ in: text(2), name: text(4), type: text(6) }))),
  path: message(2, message(4, fields({ required: flag(1), in: text(2), name: text(4), type: text(5) }))),
};
const PARAMETER = message(1, (writer, value) =>
  PARAMETERS[(value as { in: keyof typeof PARAMETERS }).in](writer, value),
);
const RESPONSE = message(1, fields({ description: text(1), schema: message(2, message(1, SCHEMA)) }));
const OPERATION = fields(
  {
    produces: repeated(text(6)),
    consumes: repeated(text(7)),
    parameters: repeated(message(8, PARAMETER)),
    responses: message(9, named(1, RESPONSE)),
  },
  13,
);
const PATH = fields({
  get: message(2, OPERATION),
  post: message(4, OPERATION),
  patch: message(8, OPERATION),
  parameters: repeated(message(9, PARAMETER)),
});
const DOCUMENT = fields({
  swagger: text(1),
  info: message(2, fields({ title: text(1), version: text(2) })),
  paths: message(8, named(2, PATH)),
  definitions: message(9, named(1, SCHEMA)),
});

export async function encodeOpenApiV2(document: ReadonlyMap<string, unknown>): Promise<Buffer> {
  const writer = new BinaryWriter();
  await DOCUMENT(writer, document);
  const bytes = writer.finish();
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
