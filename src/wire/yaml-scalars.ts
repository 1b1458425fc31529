// What an unquoted scalar means to Kubernetes: YAML 1.1 without its dates and base-60 numbers.

const WORDS = new Map<string, boolean | number | null>([
  ...spellings(true, "y", "yes", "on", "true"),
  ...spellings(false, "n", "no", "off", "false"),
  ...spellings(null, "", "~", "null"),
]);
const NOT_FINITE = /^(?:[+-]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const PREFIXED_INTEGER = /^[+-]?0(?:x[\da-f]{1,16}|b[01]{1,64}|o?[0-7]{1,22})$/i;
const DECIMAL = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[+-]?\d+)?$/i;

function spellings<T>(value: T, ...words: string[]): [string, T][] {
  const cases = words.flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)]);
  return cases.map((word) => [word, value]);
}

/** Infinities and not-a-number, which JSON cannot hold, all come back as NaN. */
export function plainScalar(text: string): string | number | boolean | null {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!/^[\d+.-]/.test(text)) return text;
  if (NOT_FINITE.test(text)) return Number.NaN;
  const number = numberOf(text.startsWith(".") ? text : text.replaceAll("_", ""));
  return Number.isFinite(number) ? number : text;
}

function numberOf(text: string): number {
  if (!PREFIXED_INTEGER.test(text)) return DECIMAL.test(text) ? Number(text) : Number.NaN;
  const size = Number(text.replace(/^[+-]/, "").replace(/^0(?=\d)/, "0o"));
  return text.startsWith("-") ? -size : size;
}
