// Parses the body of a PATCH, and applies each type of patch but server-side apply.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/patch.go.
import { cloneJson, isJsonObject, type JsonObject, own, setOwn } from "../../base/json.ts";
import type { Schema } from "../../model/schema.ts";
import { badRequest, unsupportedMediaType } from "../../model/status.ts";
import { type Decoded, mediaTypeOf, utf8Text } from "../decoded.ts";
import { parseJson } from "../json.ts";
import { parseYaml } from "../yaml.ts";
import { checkGrowth } from "./bounds.ts";
import { applyJsonPatch, parseJsonPatch } from "./json-patch.ts";
import { applyStrategicPatch } from "./strategic-patch.ts";

const MEDIA_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};

export type PatchType = keyof typeof MEDIA_TYPES;

/** A patch that says what to change. An apply says instead what its author wants to own. */
export type Edit =
  | { readonly type: "json"; readonly value: readonly JsonObject[] }
  | { readonly type: "merge" | "strategic"; readonly value: JsonObject };

export type Patch = (Edit | { readonly type: "apply"; readonly value: JsonObject }) & {
  readonly duplicateFields: readonly string[];
};

/** Throws a 415 unless the content type is that of an accepted patch type. */
export function negotiatePatchType(contentType: string | undefined, accepted: readonly PatchType[]): PatchType {
  const mediaType = mediaTypeOf(contentType ?? "");
  const type = accepted.find((each) => MEDIA_TYPES[each] === mediaType);
  if (type) return type;
  const choices = accepted.map((each) => MEDIA_TYPES[each]).join(", ");
  throw unsupportedMediaType(`the content type of a patch of this resource must be one of ${choices}`);
}

export function parsePatch(type: PatchType, bytes: Uint8Array): Patch {
  return toPatch(type, type === "apply" ? parseYaml(utf8Text(bytes)) : parseJson(utf8Text(bytes)));
}

function toPatch(type: PatchType, { value, duplicateFields }: Decoded): Patch {
  if (type === "json") return { type, value: parseJsonPatch(value), duplicateFields };
  if (!isJsonObject(value)) throw badRequest(`a patch of type ${MEDIA_TYPES[type]} must be an object`);
  return { type, value, duplicateFields };
}

/** Changes neither argument. The result is bounded in size and depth, but is not yet checked against the schema. */
export function applyEdit(object: object, edit: Edit, schema: Schema): unknown {
  const result = applyInPlace(cloneJson(object) as JsonObject, edit, schema);
  checkGrowth(result, object);
  return result;
}

function applyInPlace(target: JsonObject, edit: Edit, schema: Schema): unknown {
  if (edit.type === "json") return applyJsonPatch(target, edit.value);
  return edit.type === "merge" ? applyMergePatch(target, edit.value) : applyStrategicPatch(target, edit.value, schema);
}

/** Whether stored values can end up in other fields, where a complaint about those fields would quote them. */
export function movesValues(edit: Edit): boolean {
  return edit.type === "json" && edit.value.some(({ op }) => op === "copy" || op === "move");
}

/** JSON merge patch, RFC 7386. Changes `target`. The result shares nothing with `patch`. */
function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return cloneJson(patch);
  const result = isJsonObject(target) ? target : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else setOwn(result, key, applyMergePatch(own(result, key), value));
  }
  return result;
}
