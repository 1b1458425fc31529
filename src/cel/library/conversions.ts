// The type conversions, such as `int()`, `string()` and `timestamp()`.
import { encodeUtf8 } from "../bytes.ts";
import { fail } from "../errors.ts";
import { formatDuration, formatTimestamp, parseDuration, parseTimestamp, unixSeconds } from "../time-text.ts";
import { type CelType, namedType, types } from "../types.ts";
import { checkedInt, NANOS_PER_SECOND, Timestamp, typeNameOf, typeValue, Uint, type Value } from "../values.ts";
import { A, type Overload, overload, withConstantFolding, withFixedCost, withOwnCost } from "./overload.ts";

const { bool, bytes, double, duration, dyn, int, string, timestamp, uint } = types;
const IDENTITY_CONVERSIONS: Record<string, CelType> = { bool, bytes, double, duration, int, string, timestamp, uint };
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function parseInteger(text: string, shape: RegExp): bigint {
  const [, sign = "", digits] = shape.exec(text) ?? [];
  return digits === undefined ? fail("the string is not a whole number in range") : BigInt(sign + digits);
}

function truncate(value: number, above: number, below: number): bigint {
  return value > above && value < below ? BigInt(Math.trunc(value)) : fail("integer overflow");
}

function parseDouble(text: string): number {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) ? value : fail("the string is not a number in range");
}

function parseBool(text: string): boolean {
  if (["1", "t", "T", "true", "TRUE", "True"].includes(text)) return true;
  return ["0", "f", "F", "false", "FALSE", "False"].includes(text) ? false : fail("the string is not true or false");
}

/** Formats with the fewest digits, and with an exponent below 0.0001 and from a million on. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  if (Object.is(value, -0)) return "-0";
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return `${value}`;
  return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

export function decodeUtf8(data: Uint8Array): string {
  try {
    return utf8.decode(data);
  } catch {
    return fail("the bytes are not UTF-8");
  }
}

const CROSS_TYPE_CONVERSIONS: Overload[] = [
  overload("int", [uint], int, ([a]) => checkedInt(a.identity)),
  overload("int", [double], int, ([a]) => truncate(a, -(2 ** 63), 2 ** 63)),
  overload("int", [string], int, ([a]) => checkedInt(parseInteger(a, /^([+-]?)0*(\d{1,20})$/))),
  overload("int", [timestamp], int, ([a]) => unixSeconds(a)),
  overload("int", [duration], int, ([a]) => a.identity),
  overload("uint", [int], uint, ([a]) => new Uint(a)),
  overload("uint", [double], uint, ([a]) => new Uint(truncate(a, -Number.MIN_VALUE, 2 ** 64))),
  overload("uint", [string], uint, ([a]) => new Uint(parseInteger(a, /^()0*(\d{1,20})$/))),
  overload("double", [int], double, ([a]) => Number(a)),
  overload("double", [uint], double, ([a]) => Number(a.identity)),
  overload("double", [string], double, ([a]) => parseDouble(a)),
  overload("bool", [string], bool, ([a]) => parseBool(a)),
  overload("bytes", [string], bytes, ([a]) => encodeUtf8(a)),
  overload("string", [bool], string, ([a]) => `${a}`),
  overload("string", [int], string, ([a]) => `${a}`),
  overload("string", [uint], string, ([a]) => `${a.identity}`),
  overload("string", [double], string, ([a]) => formatDouble(a)),
  overload("string", [bytes], string, ([a]) => decodeUtf8(a)),
  overload("timestamp", [int], timestamp, ([a]) => new Timestamp(a * NANOS_PER_SECOND)),
  ...[
    overload("string", [duration], string, ([a]) => formatDuration(a)),
    overload("string", [timestamp], string, ([a]) => formatTimestamp(a)),
    overload("duration", [string], duration, ([a]) => parseDuration(a)),
    overload("timestamp", [string], timestamp, ([a]) => parseTimestamp(a)),
  ].map((slow) => withFixedCost(10, slow)),
];

export const CONVERSIONS: Overload[] = [
  ...CROSS_TYPE_CONVERSIONS.map(withConstantFolding),
  ...Object.entries(IDENTITY_CONVERSIONS).map(([name, type]) => withOwnCost(overload(name, [type], type, ([a]) => a))),
  withOwnCost(overload("dyn", [A], dyn, ([a]) => a)),
  withOwnCost(overload("type", [A], namedType<Value>("type"), ([a]) => typeValue(typeNameOf(a)))),
];
