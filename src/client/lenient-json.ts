// Reading a server's answer, in which any part may be missing or of another type.
import { isJsonObject } from "../model/json.ts";
import type { JsonObject } from "../model/objects.ts";

export function objectAt(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
