// Reads the fields of objects that no schema has checked. A field of the wrong type counts as absent.
import { isJsonObject, type JsonObject, setOwn, valueAt } from "../../base/json.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";

/** `path` is keys with dots between them. */
export function fieldAt(value: unknown, path: string): unknown {
  return valueAt(value, path.split("."));
}

/** Undefined for an empty string too, which Kubernetes does not tell from an absent one. */
export function textAt(value: unknown, path: string): string | undefined {
  const found = fieldAt(value, path);
  return typeof found === "string" && found !== "" ? found : undefined;
}

export function mapAt(value: unknown, path: string): JsonObject {
  const found = fieldAt(value, path);
  return isJsonObject(found) ? found : {};
}

export function listAt(value: unknown, path: string): unknown[] {
  const found = fieldAt(value, path);
  return Array.isArray(found) ? found : [];
}

export function mapsAt(value: unknown, path: string): JsonObject[] {
  return listAt(value, path).filter(isJsonObject);
}

export function textsAt(value: unknown, path: string): string[] {
  return listAt(value, path).filter((item) => typeof item === "string");
}

/** Such as `HelmRelease.helm.toolkit.fluxcd.io`, and `Secret.` for the core group. */
export function groupKind(value: unknown): string {
  return `${textAt(value, "kind") ?? ""}.${parseApiVersion(textAt(value, "apiVersion") ?? "").group}`;
}

/** All but the metadata and the status, which say nothing of what a controller is asked to do. */
export function contentOf(object: KubeObject): JsonObject {
  const { metadata: _metadata, status: _status, ...content } = object as unknown as JsonObject;
  return content;
}

export function inNamespace(object: KubeObject, namespace: string): KubeObject {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

/** A copy in which `replace` has been given every string, the keys too. */
export function mapStrings(value: unknown, replace: (text: string) => unknown): unknown {
  if (typeof value === "string") return replace(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, replace));
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const [key, member] of Object.entries(value)) setOwn(copy, String(replace(key)), mapStrings(member, replace));
  return copy;
}

/** Whether the value, or any value within it, passes the test. */
export function someValue(value: unknown, test: (value: unknown) => boolean): boolean {
  if (test(value)) return true;
  return typeof value === "object" && value !== null && Object.values(value).some((member) => someValue(member, test));
}
