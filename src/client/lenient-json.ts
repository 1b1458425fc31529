// Reading a server's answer, in which any part may be missing or of another type.

import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";

export function objectAt(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
