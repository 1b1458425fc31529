// The patterns for namespaces, servers and kinds in a controller's settings.

/**
 * Whether a glob, or a regular expression between slashes, matches. Undefined for a pattern that is not understood or
 * could take long, since it comes from the sources. Each caller then takes the answer that leaves the way open.
 */
export function matchPattern(pattern: string, text: string): boolean | undefined {
  if (pattern.length > 1 && pattern.startsWith("/") && pattern.endsWith("/"))
    return matchExpression(pattern.slice(1, -1), text);
  return /[[{\\$]/.test(pattern) ? undefined : matchGlob(pattern, text);
}

export function mayMatchAny(patterns: readonly string[], text: string): boolean {
  return patterns.some((pattern) => matchPattern(pattern, text) !== false);
}

/** It only ever goes back to the last star, so its time is at most the product of the two lengths. */
function matchGlob(glob: string, text: string): boolean {
  let [at, star, resume] = [0, -1, 0];
  for (let index = 0; index < text.length; ) {
    if (glob[at] === "*") [star, resume] = [at++, index];
    else if (glob[at] === "?" || glob[at] === text[index]) [at, index] = [at + 1, index + 1];
    else if (star < 0) return false;
    else [at, index] = [star + 1, ++resume];
  }
  return /^\**$/.test(glob.slice(at));
}

/** Backtracking explodes only with many choices, or with a choice inside a repeated group. */
function matchExpression(source: string, text: string): boolean | undefined {
  const choices = source.match(/[*+{|]|(?<!\()\?/g)?.length ?? 0;
  if (choices > (/\)[*+{]/.test(source) ? 1 : 3)) return undefined;
  try {
    return new RegExp(source, "u").test(text);
  } catch {
    return undefined;
  }
}
