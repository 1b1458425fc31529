/**
 * A user's extra fields from headers. The key is what follows a prefix, percent-decoded if it can be.
 * Header names and prefixes are in lower case.
 */
export function readExtraHeaders(
  prefixes: readonly string[],
  names: () => Iterable<string>,
  valuesOf: (name: string) => readonly string[],
): Map<string, string[]> {
  const extra = new Map<string, string[]>();
  for (const prefix of prefixes) {
    for (const name of names()) {
      if (!name.startsWith(prefix)) continue;
      const key = tryPercentDecode(name.slice(prefix.length));
      extra.set(key, [...(extra.get(key) ?? []), ...valuesOf(name)]);
    }
  }
  return extra;
}

function tryPercentDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
