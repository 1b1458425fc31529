import type { JsonObject } from "../base/json.ts";
import { isJsonObject, tryParseJson } from "../base/json.ts";

/** What a JWT says of itself, with no check of its signature. Empty for any other text. */
export function unverifiedClaims(token: string): JsonObject {
  const payload = /^[\w-]+\.([\w-]+)\.[\w-]+$/.exec(token)?.[1] ?? "";
  const claims = tryParseJson(Buffer.from(payload, "base64url").toString());
  return isJsonObject(claims) ? claims : {};
}
