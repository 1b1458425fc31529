// Protobuf's wire format, with no knowledge of what a message means. The reader is loaded on first use.
import { createRequire } from "node:module";
import type { BinaryReader } from "@bufbuild/protobuf/wire";

type Library = typeof import("@bufbuild/protobuf/wire");

/** A varint, a double, or the bytes of a string or message. */
export type WireValue = bigint | number | Uint8Array;

const [VARINT, FIXED_64, DELIMITED, FIXED_32] = [0, 1, 2, 5];
const NOTHING = new Uint8Array();

let library: Library | undefined;

function createReader(bytes: Uint8Array): BinaryReader {
  library ??= createRequire(import.meta.url)("@bufbuild/protobuf/wire") as Library;
  return new library.BinaryReader(bytes);
}

/** Visits each field of a message, in the order sent. Throws if the bytes are no message. */
export function forEachField(message: WireValue, visit: (number: number, value: WireValue) => void): void {
  const bytes = bytesOf(message);
  if (bytes.length === 0) return;
  const reader = createReader(bytes);
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    visit(number, nextValue(reader, bytes, wireType));
  }
}

/** The last value of each of a message's first fields, at the index of its number. */
export function firstFields(message: WireValue | undefined): (WireValue | undefined)[] {
  const fields: WireValue[] = [];
  forEachField(message ?? NOTHING, (number, value) => {
    if (number < 4) fields[number] = value;
  });
  return fields;
}

function nextValue(reader: BinaryReader, bytes: Uint8Array, wireType: number): WireValue {
  // Go writes every field that is not a pointer, so most values are a zero or have no length.
  if ((wireType === VARINT || wireType === DELIMITED) && skipsZero(reader, bytes))
    return wireType === VARINT ? 0n : NOTHING;
  if (wireType === VARINT) return BigInt(reader.int64());
  if (wireType === DELIMITED) return reader.bytes();
  if (wireType === FIXED_64) return reader.double();
  if (wireType === FIXED_32) return reader.float();
  throw new Error(`wire type ${wireType} is not in use`);
}

function skipsZero(reader: BinaryReader, bytes: Uint8Array): boolean {
  if (bytes[reader.pos] !== 0) return false;
  reader.pos++;
  return true;
}

export function packedVarints(bytes: Uint8Array): bigint[] {
  const reader = createReader(bytes);
  const values: bigint[] = [];
  while (reader.pos < reader.len) values.push(BigInt(reader.int64()));
  return values;
}

export function bytesOf(value: WireValue = NOTHING): Uint8Array {
  if (typeof value !== "object") throw new Error("a number stands where a string or message belongs");
  return value;
}

export function varintOf(value: WireValue = 0n): bigint {
  if (typeof value !== "bigint") throw new Error("something else stands where a whole number belongs");
  return value;
}
