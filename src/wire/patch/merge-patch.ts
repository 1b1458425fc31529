// JSON merge patch, RFC 7386.
import { cloneJson, isJsonObject, own, setOwn } from "../../base/json.ts";

/** Changes `target`. The result shares nothing with `patch`. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return cloneJson(patch);
  const result = isJsonObject(target) ? target : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else setOwn(result, key, applyMergePatch(own(result, key), value));
  }
  return result;
}
