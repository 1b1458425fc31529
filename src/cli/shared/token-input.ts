// Reads a token as people paste it. No message quotes any part of it.
import { decodeText } from "../../base/text.ts";
import { UsageError } from "../../base/usage-error.ts";
import { parseJwt } from "../../tokens/jwt.ts";

const MAX_INPUT_BYTES = 64 * 1024;
const WRAPPINGS = [/^(["'`])(?<inner>.*)\1$/s, /^authorization:(?<inner>.*)$/is, /^bearer(?<inner>\s.*|)$/is];
const MAX_WRAPPINGS = 6;
/** How `{"` starts in base64. */
const JWT_START = "eyJ";
const IN_BASE64 = "this is a token in base64, as a Secret's data holds it: pipe it through base64 -d first";

export async function readToken(input: NodeJS.ReadStream): Promise<string> {
  if (input.isTTY) throw new UsageError("pipe the token in, or redirect it from a file: a terminal would show it");
  let bytes = Buffer.alloc(0);
  for await (const chunk of input) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_INPUT_BYTES)
      throw new UsageError(`standard input has over ${MAX_INPUT_BYTES} bytes, which is too long for a token`);
  }
  return validateToken(unwrapToken(decodeText(bytes, { fatal: false })));
}

/** Strips quotes, `Bearer` and the name of the Authorization header. */
export function unwrapToken(text: string): string {
  let rest = text.trim();
  for (let layer = 0; layer < MAX_WRAPPINGS; layer++) {
    for (const wrapping of WRAPPINGS) rest = (wrapping.exec(rest)?.groups?.inner ?? rest).trim();
  }
  return rest;
}

function validateToken(token: string): string {
  if (token === "") throw new UsageError("standard input holds no token");
  const diagnosis = diagnoseMangledJwt(token);
  // This comes before the check for several lines, because the base64 command wraps its output.
  if (diagnosis === IN_BASE64) throw new UsageError(diagnosis);
  if (/\s/.test(token)) throw new UsageError("standard input has several words or lines: give one token, on one line");
  if (/[^!-~]/.test(token)) throw new UsageError("standard input has characters that no token has");
  if (diagnosis) throw new UsageError(diagnosis);
  return token;
}

/** Explains a JWT that is base64-encoded or damaged, and would otherwise pass for an opaque token. */
export function diagnoseMangledJwt(token: string): string | undefined {
  if (parseJwt(Buffer.from(token, "base64").toString().trim())) return IN_BASE64;
  if (token.startsWith(JWT_START) && !parseJwt(token))
    return "this starts like a JSON Web Token but is damaged: was it cut short, or copied with more text?";
  return undefined;
}
