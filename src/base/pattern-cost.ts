// Estimates the cost of compiling a user's RE2 pattern, so that CRD schemas and CEL can refuse an expensive one.

export const MAX_PATTERN_LENGTH = 4096;

/** Charged before compiling. Unicode classes and case-folded wide ranges are short to write but slow to compile. */
export function characterClassCost(pattern: string): number {
  const foldedRanges = /\(\?[a-zA-Z]*i/.test(pattern) ? count(pattern, /-(\\x\{|[^\0-\xff])/g) : 0;
  return count(pattern, /\\p/gi) * 5000 + foldedRanges * 200_000;
}

/** Counts the bounds of `{n,m}` repeats that have at least this many digits. */
export function countRepeats(pattern: string, digits: number): number {
  return count(pattern, new RegExp(`\\d{${digits}}[,}]`, "g"));
}

function count(pattern: string, shape: RegExp): number {
  return pattern.match(shape)?.length ?? 0;
}
