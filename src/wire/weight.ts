// Estimates what a value costs to work on, before it is decoded. Time and memory follow the number of values far more
// than the number of bytes. One unit is about one key of a map, which takes a write 3 to 5 microseconds.
import { closingQuote } from "./json.ts";

/** From this weight on, work goes to another thread. No estimate counts much further. */
export const HEAVY = 5000;

const BYTES_PER_UNIT = 256;
/** Defaults and managed fields are added for each object. */
const OBJECT_UNITS = 4;
const [QUOTE, COMMA, OPEN_LIST, OPEN_MAP, SPACE] = [0x22, 0x2c, 0x5b, 0x7b, 0x20];

/** The text need not be valid. */
export function weighJson(text: string): number {
  let weight = text.length / BYTES_PER_UNIT;
  for (let at = 0; at < text.length && weight < HEAVY; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COMMA || code === OPEN_LIST) weight++;
    else if (code === OPEN_MAP) weight += OBJECT_UNITS;
  }
  return weight;
}

/** YAML is slow to read, and a few aliases can stand for megabytes. */
export function weighYaml(text: string): number {
  return /&\S/.test(text) && /\*\S/.test(text) ? HEAVY : text.length * 1.25;
}

/** A short field has a length that is no printable character. A long one is counted by its bytes. */
export function weighProtobuf(bytes: Uint8Array): number {
  let weight = bytes.length / 32;
  for (let at = 0; at < bytes.length && weight < HEAVY; at++) {
    const byte = bytes[at] as number;
    if (byte < SPACE) weight += byte === 0 ? OBJECT_UNITS : 1;
  }
  return weight;
}

/** As `weighJson`, for a value that is decoded already. */
export function weighValue(value: unknown, limit = HEAVY): number {
  if (typeof value === "string") return 1 + value.length / BYTES_PER_UNIT;
  if (typeof value !== "object" || value === null) return 1;
  let weight = Array.isArray(value) ? 1 : OBJECT_UNITS;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (weight >= limit) break;
    weight += weighValue(member, limit - weight);
  }
  return weight;
}
