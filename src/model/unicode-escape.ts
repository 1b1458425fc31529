/** One UTF-16 code unit as JSON, YAML and JavaScript all escape it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
