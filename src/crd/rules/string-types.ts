// Some formats make a string another type. A format allows more spellings than CEL's own conversions do.
import type { Budget } from "../../cel/budget.ts";
import { fail } from "../../cel/errors.ts";
import { parseDuration, parseTimestamp } from "../../cel/time-text.ts";
import { type CelType, types } from "../../cel/types.ts";
import { Duration, SECOND, type Value } from "../../cel/values.ts";

const HOUR = 3600n * SECOND;
const UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(ns$|nano)/, 1n],
  [/^([uµ]s$|micro)/, 1000n],
  [/^(ms$|milli)/, 1_000_000n],
  [/^(s$|sec)/, SECOND],
  [/^(m$|min)/, 60n * SECOND],
  [/^(hr?$|hour)/, HOUR],
  [/^(d$|day)/, 24n * HOUR],
  [/^(wk?$|week)/, 168n * HOUR],
];
const GO_DURATION = /^[-+]?(0|([\d.]+(ns|[uµμ]s|ms|s|m|h))+)$/;
const LONGEST_TEXT = 256;

const timestamp = readAs(types.timestamp, (text) =>
  parseTimestamp(/t/i.test(text) ? text.toUpperCase() : `${text}T00:00:00Z`),
);
const BY_FORMAT = new Map<string | undefined, CelType>([
  ["byte", types.bytes],
  ["date", timestamp],
  ["date-time", timestamp],
  ["duration", readAs(types.duration, (text) => (GO_DURATION.test(text) ? parseDuration(text) : wordyDuration(text)))],
]);

export function stringType(format: string | undefined): CelType {
  return BY_FORMAT.get(format) ?? types.string;
}

function readAs(type: CelType, parse: (text: string) => Value): CelType {
  const read = (json: unknown, budget: Budget): Value => {
    if (typeof json !== "string" || json.length > LONGEST_TEXT) return fail("a value does not have its format");
    budget.spend(5 + json.length / 10);
    return parse(json);
  };
  return { ...type, read };
}

/** Such as `2d` or `1 week 3 days`. */
function wordyDuration(text: string): Duration {
  const parts = [...text.toLowerCase().matchAll(/(\d+)\s*([a-zµ]+)/g)].flatMap(([, count = "", unit = ""]) =>
    UNITS.filter(([shape]) => shape.test(unit)).map(([, nanoseconds]) => BigInt(count) * nanoseconds),
  );
  return parts.length > 0 ? new Duration(parts.reduce((sum, part) => sum + part)) : fail("a value is not a duration");
}
