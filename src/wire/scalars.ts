// The scalar types of Kubernetes' JSON, each with the one spelling that is stored.
import { MINUTE, timestamp } from "../base/clock.ts";
import { cloneJson } from "../base/json.ts";
import { canonicalQuantity } from "../model/quantity.ts";
import type { ScalarSchema } from "../model/schema.ts";

interface Scalar {
  /** What null, or a field that is always present, stands for. */
  readonly zero: unknown;
  readonly expected: string;
  /** Undefined if the value does not fit. */
  canonical(value: unknown): unknown;
}

const INT32 = "a whole number that fits in 32 bits";
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T(\d\d?):(\d\d:\d\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;
/** A time as a server writes it, on a day that every month has. Such times are 5% of the cost of reading a dump. */
const STORED_TIME = /^2\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;
/** Go's zero time, which means "no time". */
const NO_TIME = Date.parse("0001-01-01T00:00:00Z");

export const SCALARS: Readonly<Record<ScalarSchema["type"], Scalar>> = {
  string: { zero: "", expected: "a string", canonical: (value) => (typeof value === "string" ? value : undefined) },
  boolean: {
    zero: false,
    expected: "true or false",
    canonical: (value) => (typeof value === "boolean" ? value : undefined),
  },
  int32: { zero: 0, expected: INT32, canonical: int32 },
  // A larger one has already been rounded, perhaps to a number that no Go client could read back.
  int64: {
    zero: 0,
    expected: "a whole number between -(2^53 - 1) and 2^53 - 1",
    canonical: (value) => (Number.isSafeInteger(value) ? value || 0 : undefined),
  },
  double: { zero: 0, expected: "a number", canonical: (value) => (Number.isFinite(value) ? value : undefined) },
  bytes: { zero: "", expected: "base64 with its padding", canonical: base64 },
  time: { zero: null, expected: "a time such as 2030-01-31T12:00:00Z", canonical: (value) => time(value, false) },
  microTime: {
    zero: null,
    expected: "a time with six decimals, such as 2030-01-31T12:00:00.000000Z",
    canonical: (value) => time(value, true),
  },
  quantity: { zero: "0", expected: "a quantity such as 500m or 1Gi", canonical: quantity },
  intOrString: {
    zero: 0,
    expected: `a string or ${INT32}`,
    canonical: (value) => (typeof value === "string" ? value : int32(value)),
  },
  json: { zero: null, expected: "JSON", canonical: cloneJson },
};

function int32(value: unknown): number | undefined {
  return typeof value === "number" && (value | 0) === value ? value | 0 : undefined;
}

function quantity(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? canonicalQuantity(`${value}`.trim()) : undefined;
}

/** Go skips line breaks, and also takes a list of byte values. */
function base64(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.every(isByte) ? Buffer.from(value).toString("base64") : undefined;
  if (typeof value !== "string") return undefined;
  const text = value.replace(/[\r\n]/g, "");
  if (text.length % 4 !== 0 || /[^A-Za-z0-9+/]/.test(text.replace(/==?$/, ""))) return undefined;
  // Only the last group can have stray bits.
  return text.slice(0, -4) + Buffer.from(text.slice(-4), "base64").toString("base64");
}

function isByte(value: unknown): boolean {
  return typeof value === "number" && (value & 255) === value;
}

function time(value: unknown, micro: boolean): string | null | undefined {
  if (!micro && typeof value === "string" && STORED_TIME.test(value)) return value;
  const match = typeof value === "string" ? RFC_3339.exec(value) : null;
  if (!match) return undefined;
  const [, date, hour = "", rest, fraction = "", sign, offsetHours = 0, offsetMinutes = 0] = match;
  const local = `${date}T${hour.padStart(2, "0")}:${rest}Z`;
  const milliseconds = Date.parse(local);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(milliseconds) || timestamp(milliseconds) !== local) return undefined;
  if (micro && fraction.length !== 6) return undefined;
  const offset = (Number(offsetHours) * 60 + Number(offsetMinutes)) * (sign === "-" ? -MINUTE : MINUTE);
  return timeText(milliseconds - offset, micro ? Number(fraction) : undefined);
}

/** Null for "no time", and undefined outside the years 0 to 9999. `milliseconds` is a whole number of seconds. */
export function timeText(milliseconds: number, microseconds?: number): string | null | undefined {
  if (milliseconds === NO_TIME && !microseconds) return null;
  const year = new Date(milliseconds).getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) return undefined;
  const text = timestamp(milliseconds);
  return microseconds === undefined ? text : `${text.slice(0, -1)}.${`${microseconds}`.padStart(6, "0")}Z`;
}
