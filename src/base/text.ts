// Bytes to text. Files that people save are UTF-8, or UTF-16 with a byte order mark, as Windows tools write it.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";

const MAX_BOM_BYTES = 3;

/** The bytes are not valid in the encoding that their byte order mark names, or in UTF-8 if they have none. */
export class InvalidTextError extends Error {
  override readonly name = "InvalidTextError";

  constructor(encoding: string) {
    super(`not valid ${encoding.toUpperCase()} text`);
  }
}

/**
 * Drops the byte order mark. A stray byte is an InvalidTextError. With `fatal: false` it becomes U+FFFD instead, for
 * formats in which a comment may be in any encoding.
 */
export function decodeText(bytes: Uint8Array, { fatal = true } = {}): string {
  return createDecoder(bytes, fatal)(bytes, false);
}

/** Works as `decodeText` does, and holds one chunk at a time. */
export async function* decodeTextStream(
  chunks: AsyncIterable<Uint8Array>,
  { fatal = true } = {},
): AsyncIterable<string> {
  let decode: Decode | undefined;
  let head: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    if (decode) yield decode(chunk, true);
    else {
      // A pipe can deliver the mark in pieces.
      head = head.length === 0 ? chunk : Uint8Array.from([...head, ...chunk]);
      if (head.length < MAX_BOM_BYTES) continue;
      decode = createDecoder(head, fatal);
      yield decode(head, true);
    }
  }
  yield decode ? decode(undefined, false) : decodeText(head, { fatal });
}

type Decode = (bytes: Uint8Array | undefined, stream: boolean) => string;

function createDecoder(head: Uint8Array, fatal: boolean): Decode {
  const decoder = new TextDecoder(getBOMEncoding(head) ?? "utf-8", { fatal });
  return (bytes, stream) => {
    try {
      return decoder.decode(bytes, { stream });
    } catch {
      throw new InvalidTextError(decoder.encoding);
    }
  };
}

/** Escapes one UTF-16 code unit in the way that JSON, YAML and JavaScript share. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Up to 14 letters and digits that are the same for the same text, as for a link. It is no defence against anybody. */
export function shortId(text: string): string {
  let [high, low] = [1, 2];
  for (let i = 0; i < text.length; i++) {
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(i), 0x9e3779b1);
    low = Math.imul(low ^ (low >>> 13) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return (high >>> 0).toString(36) + (low >>> 0).toString(36);
}
