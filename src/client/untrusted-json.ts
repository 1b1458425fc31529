// Reads a server's answer or a token's claims, in which any part may be missing or of another type.
import { isJsonObject, type JsonObject, tryParseJson } from "../base/json.ts";

/** What a JWT says of itself, with no check of its signature. Empty for any other text. */
export function unverifiedClaims(token: string): JsonObject {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1] ?? "";
  const claims = tryParseJson(Buffer.from(payload, "base64url").toString());
  return isJsonObject(claims) ? claims : {};
}

export function objectAt(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
