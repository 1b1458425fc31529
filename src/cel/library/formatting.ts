// `'%s has %d'.format([…])` and `strings.quote`.
import { toHex } from "@exodus/bytes/hex.js";
import type { Budget } from "../budget.ts";
import { encodeUtf8 } from "../bytes.ts";
import { fail } from "../errors.ts";
import { formatDuration, formatTimestamp } from "../time-text.ts";
import { type CelType, formatType, isDynamic, types } from "../types.ts";
import { CelMap, Duration, isList, Timestamp, textLength, typeNameOf, Uint, type Value, Wrapped } from "../values.ts";
import { decodeUtf8, formatDouble } from "./conversions.ts";
import { type Overload, overload } from "./overload.ts";

const CLAUSE = /%(?:\.(\d*))?(.?)/gs;
const ESCAPES = new Map([...'\x07\b\f\n\r\t\v\\"'].map((character, i) => [character, `\\${'abfnrtv\\"'[i]}`]));
const RADIXES: Record<string, number> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
const [DEFAULT_PRECISION, MAX_PRECISION] = [6, 100];
const NUMBER_FORMAT_COST = 30;

function quote(text: string, budget: Budget): string {
  budget.spend(text.length / 2);
  return `"${text.replace(/[\p{Cc}\\"]/gu, (character) => ESCAPES.get(character) ?? character)}"`;
}

function failUnknownClause(): never {
  return fail("format knows %s, %d, %f, %e, %b, %o, %x, %X and %%");
}

function failUnformattable(clause: string, value: Value): never {
  return fail(`%${clause} cannot format a value of type ${typeNameOf(value)}`);
}

/** Inside a list or a map, a value is written as its literal. */
function formatMember(value: Value, budget: Budget): string {
  if (typeof value === "string") return quote(value, budget);
  if (typeof value === "number") return Number.isFinite(value) ? value.toFixed(6) : `"${formatDouble(value)}"`;
  if (value instanceof Uint8Array) return `b${quote(decodeUtf8(value), budget)}`;
  if (value instanceof Duration) return `duration("${formatDuration(value)}")`;
  return value instanceof Timestamp ? `timestamp("${formatTimestamp(value)}")` : formatValue(value, budget);
}

function formatItems(items: readonly Value[], text: (item: Value) => string, budget: Budget): string[] {
  return items.map((item) => {
    const written = text(item);
    budget.spend(3 + written.length / 10);
    return written;
  });
}

function formatValue(value: Value, budget: Budget): string {
  if (typeof value === "number") return formatDouble(value);
  if (typeof value !== "object" || value === null) return `${value}`;
  if (isList(value)) return `[${formatItems(value, (item) => formatMember(item, budget), budget).join(", ")}]`;
  if (value instanceof CelMap) {
    const entry = (key: Value): string =>
      `${formatMember(key, budget)}:${formatMember(value.get(key, budget) ?? null, budget)}`;
    return `{${formatItems(value.keys(budget), entry, budget).sort().join(", ")}}`;
  }
  if (value instanceof Uint8Array) return decodeUtf8(value);
  if (value instanceof Duration) return formatDuration(value);
  if (value instanceof Timestamp) return formatTimestamp(value);
  const isText = value instanceof Uint || (value instanceof Wrapped && value.typeName === "type");
  return isText ? `${value.identity}` : failUnformattable("s", value);
}

function formatDigits(clause: string, radix: number, value: Value): string {
  if (typeof value === "bigint") return value.toString(radix);
  if (value instanceof Uint) return value.identity.toString(radix);
  if (radix === 2 && typeof value === "boolean") return value ? "1" : "0";
  const hasBytes = typeof value === "string" || value instanceof Uint8Array;
  return radix === 16 && hasBytes
    ? toHex(typeof value === "string" ? encodeUtf8(value) : value)
    : failUnformattable(clause, value);
}

function formatDecimal(clause: string, precision: number, value: Value, budget: Budget): string {
  if (typeof value !== "number") return failUnformattable(clause, value);
  if (precision > MAX_PRECISION) fail(`a precision can be at most ${MAX_PRECISION}`);
  budget.spend(NUMBER_FORMAT_COST);
  if (clause === "e") return value.toExponential(precision).replace(/e([+-])(\d)$/, "e$10$2");
  const [whole = "", ...fraction] = value.toFixed(precision).split(".");
  return [whole.replace(/\B(?=(\d{3})+$)/g, ","), ...fraction].join(".");
}

function formatClause(clause: string, precision: string | undefined, value: Value, budget: Budget): string {
  budget.spend(3 + textLength(value) / 5);
  if (clause === "s") return formatValue(value, budget);
  if (clause === "f" || clause === "e")
    return formatDecimal(clause, Number(precision ?? DEFAULT_PRECISION), value, budget);
  const text = formatDigits(clause, RADIXES[clause] ?? failUnknownClause(), value);
  return clause === "X" ? text.toUpperCase() : text;
}

function format(template: string, args: readonly Value[], budget: Budget): string {
  let used = 0;
  return template.replace(CLAUSE, (whole: string, precision: string | undefined, clause: string) => {
    if (whole === "%%") return "%";
    if (used >= args.length) fail(`format has more clauses than its ${args.length} arguments`);
    return formatClause(clause, precision, args[used++] ?? null, budget);
  });
}

const INTEGER_TYPES = ["int", "uint"];
const HEX_TYPES = [...INTEGER_TYPES, "string", "bytes"];
const CLAUSE_TYPES: Record<string, string[]> = {
  s: [...HEX_TYPES, ..."bool double list map null_type type".split(" "), types.duration.name, types.timestamp.name],
  d: INTEGER_TYPES,
  o: INTEGER_TYPES,
  b: [...INTEGER_TYPES, "bool"],
  x: HEX_TYPES,
  X: HEX_TYPES,
  f: ["double", "string"],
  e: ["double", "string"],
};

function checkClauses(template: string, args: readonly CelType[]): void {
  const clauses = [...template.matchAll(CLAUSE)].filter(([whole]) => whole !== "%%");
  if (clauses.length !== args.length) fail(`format has ${clauses.length} clauses for ${args.length} arguments`);
  for (const [i, type] of args.entries()) {
    const clause = clauses[i]?.[2] ?? "";
    const fits = (CLAUSE_TYPES[clause] ?? failUnknownClause()).includes(type.name);
    if (!fits && !isDynamic(type)) fail(`%${clause} cannot format a value of type ${formatType(type)}`);
  }
}

const { dyn, list, string } = types;

export const FORMATTING: Overload[] = [
  {
    ...overload(".format", [string, list(dyn)], string, (args, budget) => format(...args, budget)),
    prepare: ([template, args]) => {
      if (typeof template?.constant === "string" && args?.itemTypes) checkClauses(template.constant, args.itemTypes);
      return undefined;
    },
  },
  overload("strings.quote", [string], string, ([text], budget) => quote(text, budget)),
];
