// Writes YAML that readers of 1.1 and 1.2 agree on. The `yaml` package would leave U+0085 and U+2028 unescaped,
// which 1.1 reads as line breaks.
import { unicodeEscape } from "../base/text.ts";
import { plainScalar } from "./yaml-scalars.ts";

const PLAIN = /^[A-Za-z/][\w./@=+-]*(?:[: ][\w./@=+-]+)*$/;
const MAX_PLAIN_LENGTH = 200;
/** YAML allows 1,024 characters in a key that has no `?` before it. */
const MAX_SIMPLE_KEY_LENGTH = 1000;
/** What JSON leaves as it is, but YAML or a terminal gives a meaning. */
const UNPRINTABLE = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;
/** Deeper values are written as JSON, or indentation would outgrow the value many times over. */
const MAX_INDENT = 64;

/** One document for a JSON value. Every string is read back as the same string. */
export function toYaml(value: unknown): string {
  return `${block(value, "") ?? inline(value)}\n`;
}

/** The lines of a list or map, all but the first indented. Undefined if the value belongs on one line. */
function block(value: unknown, indent: string): string | undefined {
  if (typeof value !== "object" || value === null || indent.length > MAX_INDENT) return undefined;
  const lines = Array.isArray(value)
    ? value.map((item) => `- ${block(item, `${indent}  `) ?? inline(item)}`)
    : Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : entry(key, member, indent)));
  return lines.join(`\n${indent}`) || undefined;
}

function entry(key: string, value: unknown, indent: string): string {
  const name = inline(key);
  const head = name.length > MAX_SIMPLE_KEY_LENGTH ? `? ${name}\n${indent}:` : `${name}:`;
  const inner = Array.isArray(value) ? indent : `${indent}  `;
  const lines = block(value, inner);
  return lines === undefined ? `${head} ${inline(value)}` : `${head}\n${inner}${lines}`;
}

function inline(value: unknown): string {
  if (typeof value === "string" && isPlain(value)) return value;
  // To YAML 1.1, an exponent makes a number only after a point.
  if (typeof value === "number") return JSON.stringify(value).replace(/^(-?\d)e/, "$1.0e");
  return toYamlLine(JSON.stringify(value ?? null));
}

/** JSON is YAML, once some more characters are escaped. */
export function toYamlLine(json: string): string {
  return json.replace(UNPRINTABLE, unicodeEscape);
}

function isPlain(text: string): boolean {
  return text.length <= MAX_PLAIN_LENGTH && PLAIN.test(text) && plainScalar(text) === text;
}
