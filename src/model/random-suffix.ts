/** Without vowels and look-alike digits, so that no word arises. */
const ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

/** The five characters that end a generated name. They avoid clashes and are no secret. */
export function randomSuffix(): string {
  return Array.from({ length: 5 }, () => ALPHABET[Math.floor(Math.random() * ALPHABET.length)]).join("");
}
