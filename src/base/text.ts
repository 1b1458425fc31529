// Files that people save are UTF-8, or UTF-16 with a byte order mark, as Windows tools write it.

type Decoder = InstanceType<typeof TextDecoder>;

/**
 * For the text that starts with these bytes. It drops the mark, and throws at bytes that are not of its encoding
 * unless `fatal` is turned off.
 */
export function decoderFor([first, second]: Uint8Array, { fatal = true } = {}): Decoder {
  if (first === 0xff && second === 0xfe) return new TextDecoder("utf-16le", { fatal });
  return new TextDecoder(first === 0xfe && second === 0xff ? "utf-16be" : "utf-8", { fatal });
}

/** A stray byte, as in a comment in another encoding, becomes U+FFFD. */
export function lenientText(bytes: Uint8Array): string {
  return decoderFor(bytes, { fatal: false }).decode(bytes);
}

/** One UTF-16 code unit as JSON, YAML and JavaScript all escape it. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
