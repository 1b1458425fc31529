// The random part of a name made from `metadata.generateName`.
// Upstream: k8s.io/apiserver/pkg/storage/names/generate.go.
/** Without vowels and look-alike digits, so that no word arises. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

/** The five characters that end a generated name. They avoid clashes and are no secret. */
export function randomSuffix(): string {
  let suffix = "";
  while (suffix.length < 5) suffix += ALPHABET[Math.floor(Math.random() * ALPHABET.length)];
  return suffix;
}
