// What bounds the work of compiling a user's RE2 pattern, in a schema and in CEL alike.

export const LONGEST_PATTERN = 4096;

/** Paid in advance, for what is slow to compile but short to write: Unicode classes and wide ranges. */
export function classesCost(pattern: string): number {
  const foldedRanges = /\(\?[a-zA-Z]*i/.test(pattern) ? count(pattern, /-(\\x\{|[^\0-\xff])/g) : 0;
  return count(pattern, /\\p/gi) * 5000 + foldedRanges * 200_000;
}

/** How many bounds of repeats have at least this many digits. */
export function repeatsIn(pattern: string, digits: number): number {
  return count(pattern, new RegExp(`\\d{${digits}}[,}]`, "g"));
}

function count(pattern: string, shape: RegExp): number {
  return pattern.match(shape)?.length ?? 0;
}
