// What an unquoted or tagged scalar means to Kubernetes: YAML 1.1 without its dates and base-60 numbers.

const WORDS = new Map<string, boolean | number | null>([
  ...spellings(true, "y", "yes", "on", "true"),
  ...spellings(false, "n", "no", "off", "false"),
  ...spellings(null, "", "~", "null"),
]);
const NOT_FINITE = /^(?:[+-]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const PREFIXED_INTEGER = /^[+-]?0(?:x0*[\da-f]{1,16}|b0*[01]{1,64}|o?0*[0-7]{1,22})$/i;
const DECIMAL = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[+-]?\d+)?$/i;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
/** What may be one character of UTF-8, by the length that its first byte states. */
const SEQUENCE = /[\xc0-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf7][\x80-\xbf]{3}|[\x80-\xff]/g;

function spellings<T>(value: T, ...words: string[]): [string, T][] {
  const cases = words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]);
  return cases.map((word) => [word, value]);
}

/** Infinities and not-a-number, which JSON cannot hold, all come back as NaN. */
export function plainScalar(text: string): string | number | boolean | null {
  const word = text.length <= "false".length ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[\d+.-]/.test(text)) return text;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const number = numberOf(text.startsWith(".") ? text.replace(/(?<=\d)_(?=\d)/g, "") : text.replaceAll("_", ""));
  return Number.isFinite(number) ? number : text;
}

function numberOf(written: string): number {
  // Kubernetes also takes a sign behind `0b`.
  const text = written.replace(/^0b([+-])/, "$10b");
  return integerOf(text) ?? (DECIMAL.test(text) ? Number(text) : Number.NaN);
}

/** A binary, octal or hexadecimal number that fits into 64 bits. */
function integerOf(text: string): number | undefined {
  if (!PREFIXED_INTEGER.test(text)) return undefined;
  const size = BigInt(text.replace(/^[+-]/, "").replace(/^0(?=\d)/, "0o"));
  if (text.startsWith("-")) return size <= 2n ** 63n ? Number(-size) : undefined;
  return size < 2n ** (text.startsWith("+") ? 63n : 64n) ? Number(size) : undefined;
}

/** The text of a `!!binary` scalar, or undefined if it is not base64. As in Go, each stray byte becomes one U+FFFD. */
export function binaryScalar(text: string): string | undefined {
  const digits = text.replace(/[\r\n]/g, "");
  if (digits.length % 4 !== 0 || !BASE64.test(digits)) return undefined;
  return atob(digits).replace(SEQUENCE, (bytes) => Buffer.from(bytes, "latin1").toString());
}

/** `type` is the name of a tag: int, float, bool or null. */
export function fitsTag(value: ReturnType<typeof plainScalar>, type: string): boolean {
  if (type === "null") return value === null;
  if (type === "bool") return typeof value === "boolean";
  return type === "int" ? Number.isInteger(value) : typeof value === "number";
}

/** Whether Kubernetes names this key as JavaScript would. It writes a float with 32 bits, and soon with an exponent. */
export function isPortableKey(key: number, text: string): boolean {
  if (/^[+-]?(?:0|[1-9]\d*)$/.test(text) || PREFIXED_INTEGER.test(text)) return Number.isSafeInteger(key);
  const size = Math.abs(key);
  return Object.is(key, 0) || (size >= 1e-4 && size < 1e6 && Number(key.toPrecision(6)) === key);
}
