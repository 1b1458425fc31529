// The JSON form of each scalar type's protobuf form.
import { SECOND } from "../base/clock.ts";
import type { ScalarSchema } from "../model/schema.ts";
import { utf8Text } from "./decoded.ts";
import { parseJson } from "./json.ts";
import { bytesOf, firstFields, varintOf, type WireValue } from "./protobuf-fields.ts";
import { timeText } from "./scalars.ts";

export const PROTOBUF_SCALARS: Readonly<Record<ScalarSchema["type"], (value: WireValue) => unknown>> = {
  string: textOf,
  boolean: (value) => varintOf(value) !== 0n,
  int32,
  int64: (value) => Number(varintOf(value)),
  double,
  bytes: (value) => Buffer.from(bytesOf(value)).toString("base64"),
  time: (value) => time(value, false),
  microTime: (value) => time(value, true),
  quantity: (value) => textOf(firstFields(value)[1]) || null,
  intOrString,
  json,
};

export function textOf(value: WireValue | undefined): string {
  return utf8Text(bytesOf(value));
}

function int32(value: WireValue | undefined): number {
  return Number(BigInt.asIntN(32, varintOf(value)));
}

function double(value: WireValue): number {
  if (typeof value !== "number") throw new Error("something else stands where a double belongs");
  return value;
}

function time(message: WireValue, micro: boolean): string | null {
  if (bytesOf(message).length === 0) return null;
  const [, seconds, nanos] = firstFields(message);
  const text = timeText(Number(varintOf(seconds)) * SECOND, micro ? Math.floor(int32(nanos) / 1000) : undefined);
  if (text === undefined) throw new Error("the time is outside the years 0 to 9999");
  return text;
}

function intOrString(message: WireValue): string | number {
  const [, isString, number, text] = firstFields(message);
  return varintOf(isString) === 0n ? int32(number) : textOf(text);
}

function json(message: WireValue): unknown {
  const text = textOf(firstFields(message)[1]);
  return text === "" ? null : parseJson(text).value;
}
