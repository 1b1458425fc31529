// Reads and writes the YAML of kustomizations, charts and the tools' output.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { decodeText, unicodeEscape } from "../../base/text.ts";
import { parseDocuments } from "../manifests/manifests.ts";
import type { Inputs } from "./repository.ts";

export function textOf(content: Buffer): string {
  return decodeText(content, { fatal: false });
}

export function valuesIn(text: string, file: string): unknown[] {
  return parseDocuments(text, file).map(({ value }) => value);
}

/** The first document of a tool's own file, with its keys in lower case. */
export function readSettings(inputs: Inputs, path: string): JsonObject {
  return foldKeys(valuesIn(textOf(inputs.read(path)), inputs.repository.shown(path))[0]);
}

/** Go matches a field's name in any case, so `Resources` and `reſources` are `resources` to the tools. */
export function foldKey(key: string): string {
  return key.toUpperCase().toLowerCase();
}

export function foldKeys(value: unknown): JsonObject {
  const entries = Object.entries(isJsonObject(value) ? value : {});
  return Object.fromEntries(entries.map(([key, field]) => [foldKey(key), field]));
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function textsOf(value: unknown): string[] {
  return listOf(value).filter((entry) => typeof entry === "string");
}

/** Lists are joined, maps are laid over each other, and any other field is replaced. */
export function merged(own: JsonObject, overlay: JsonObject): JsonObject {
  const fields = { ...own };
  for (const [name, added] of Object.entries(overlay)) {
    const key = Object.keys(own).find((written) => foldKey(written) === foldKey(name)) ?? name;
    const before = fields[key];
    if (Array.isArray(added)) fields[key] = [...listOf(before), ...added];
    else fields[key] = isJsonObject(added) && isJsonObject(before) ? { ...before, ...added } : (added ?? before);
  }
  return fields;
}

/** JSON, with an escape for each character that YAML would refuse or take for a line break. */
export function asYaml(value: unknown): string {
  return `${JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape)}\n`;
}
