// Finds known tokens in text that somebody else wrote, such as a policy's message or a webhook's annotation.
import { isJsonObject } from "../base/json.ts";

export const REDACTED = "[redacted]";
export const TOKEN_FIELD = /^token(-secret)?$/i;
/** kubectl and other tools keep a copy of the applied object in an annotation. The quotes may be escaped. */
export const COPY_WITH_TOKEN = /"token(-secret)?\\*"\s*:/i;
export const JWT_IN_BASE64 = "ZXlK";
export const MIN_TOKEN_LENGTH = 6;

/** As long as a bootstrap token's secret. Any quote of twice this length holds a whole piece. */
const PIECE_LENGTH = 16;
/** Hundreds of real tokens. Beyond it every text counts as a quote, since the pieces would cost too much. */
const MAX_TOTAL_LENGTH = 256 * 1024;

/**
 * Returns a test of whether a text holds one of the tokens or a long part of one, as given, decoded or in base64.
 * Its cost follows the length of the text, however many tokens there are.
 */
export function tokenMatcher(tokens: readonly string[]): (text: string) => boolean {
  if (tokens.reduce((sum, { length }) => sum + length, 0) > MAX_TOTAL_LENGTH) return () => true;
  const pieces = new Set(tokens.flatMap(formsOf).flatMap(piecesOf));
  const lengths = new Set(Array.from(pieces, ({ length }) => length));
  return (text) => {
    for (const length of lengths) {
      for (let at = 0; at + length <= text.length; at++) if (pieces.has(text.slice(at, at + length))) return true;
    }
    return COPY_WITH_TOKEN.test(text);
  };
}

/** The values of a Secret that are tokens, by their key or by being a JWT. They stay in base64. */
export function tokensInSecret(secret: unknown): string[] {
  if (!isJsonObject(secret) || !isJsonObject(secret.data)) return [];
  return Object.entries(secret.data).flatMap(([key, value]) =>
    typeof value === "string" && (TOKEN_FIELD.test(key) || value.startsWith(JWT_IN_BASE64)) ? [value] : [],
  );
}

function formsOf(token: string): string[] {
  const plain = [token, Buffer.from(token, "base64").toString()].map((form) => form.trim());
  const escaped = plain.map((form) => JSON.stringify(form).slice(1, -1));
  const forms = new Set([...plain, ...escaped, Buffer.from(token).toString("base64")]);
  return [...forms].filter(({ length }) => length >= MIN_TOKEN_LENGTH);
}

function piecesOf(form: string): string[] {
  const pieces = [form.slice(-PIECE_LENGTH)];
  for (let at = 0; at + PIECE_LENGTH < form.length; at += PIECE_LENGTH) pieces.push(form.slice(at, at + PIECE_LENGTH));
  return pieces;
}
