// From a file's documents to the Kubernetes objects in them.

import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { HELM_TEMPLATE_ADVICE, problemAt, type SourceDocument, WHOLE_DOCUMENT } from "./document.ts";

export interface Manifest {
  /** As written: it has an `apiVersion`, a `kind` and `metadata`, and the rest is not checked. */
  readonly object: KubeObject;
  readonly file: string;
  readonly line: number;
  /** Where each entry of `rules` starts, if the file's style shows that. */
  readonly ruleLines?: readonly number[];
  /** The paths of keys that are written twice. The last value counts. */
  readonly duplicateFields?: readonly string[];
  /** Its chart gives it another name in each revision. */
  readonly hasChangingName?: boolean;
}

export const ACCESS_RULES = { apiVersion: "kubevouch.io/v1", kind: "AccessRules" } as const;

/** The rules of `kubevouch check`, which often lie beside the manifests. With `items`, kubectl would apply those. */
function isAccessRules(value: unknown): boolean {
  const { apiVersion, kind, items } = isJsonObject(value) ? value : ({} as JsonObject);
  return apiVersion === ACCESS_RULES.apiVersion && kind === ACCESS_RULES.kind && items === undefined;
}

/** Whether the value was meant for a cluster, even if it is incomplete, rather than for some other tool. */
export function resemblesObject(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(resemblesObject);
  if (!isJsonObject(value) || isKustomization(value) || isAccessRules(value)) return false;
  return [value.apiVersion, value.kind, value.metadata ?? value.items].filter((part) => part !== undefined).length >= 2;
}

export function isKustomization(value: unknown): boolean {
  const apiVersion = isJsonObject(value) && value.apiVersion;
  return typeof apiVersion === "string" && parseApiVersion(apiVersion).group === "kustomize.config.k8s.io";
}

/** As for kubectl, whatever has an array of `items` is a list. Anything that is not an object is refused. */
export function extractObjects(document: SourceDocument, file: string): Manifest[] {
  const { value, line, duplicateFields } = document;
  if (isAccessRules(value)) return [];
  const items = itemsOf(value);
  if (duplicateFields.includes("items") && items) throw problemAt(file, line, "this list has `items` twice; join them");
  if (items) return items.flatMap((item, index) => extractObjects(itemDocument(document, item, index), file));
  const ruleLines = document.ruleLines.get(WHOLE_DOCUMENT);
  const object = validateObject(value, file, line);
  return [
    { object, file, line, ...(ruleLines && { ruleLines }), ...(duplicateFields.length > 0 && { duplicateFields }) },
  ];
}

/** For a value of a program. It is copied as a client would send it: without what is undefined, and with dates as text. */
export function extractObjectsFromValue(value: unknown, file: string, line: number): Manifest[] {
  const document = { value: asSent(value, file, line), line, itemLines: [], ruleLines: new Map(), duplicateFields: [] };
  return extractObjects(document, file);
}

function asSent(value: unknown, file: string, line: number): unknown {
  try {
    return JSON.parse(JSON.stringify(value ?? null));
  } catch {
    throw problemAt(file, line, "this cannot be written as JSON");
  }
}

function itemDocument(list: SourceDocument, value: unknown, index: number): SourceDocument {
  const prefix = `${Array.isArray(list.value) ? "" : "items"}[${index}].`;
  const rules = list.ruleLines.get(index);
  return {
    value,
    line: list.itemLines[index] ?? list.line,
    itemLines: [],
    ruleLines: new Map(rules && [[WHOLE_DOCUMENT, rules]]),
    duplicateFields: list.duplicateFields.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])),
  };
}

function itemsOf(value: unknown): unknown[] | undefined {
  if (Array.isArray(value)) return value;
  if (!isJsonObject(value) || typeof value.kind !== "string") return undefined;
  const { apiVersion, kind, items } = value;
  if (!Array.isArray(items)) return kind.endsWith("List") && items === null ? [] : undefined;
  // The server leaves the kind out of the items of a typed list.
  const itemType = { apiVersion, kind: kind.replace(/List$/, "") };
  return items.map((item) => (isJsonObject(item) && !item.kind && !item.apiVersion ? { ...item, ...itemType } : item));
}

function validateObject(value: unknown, file: string, line: number): KubeObject {
  const object: JsonObject = isJsonObject(value) ? value : {};
  const missing = ["apiVersion", "kind"].filter((field) => typeof object[field] !== "string" || object[field] === "");
  if (missing.length > 0)
    throw problemAt(file, line, `this is not a Kubernetes object: give it ${missing.join(" and ")}, or remove it`);
  const metadata = object.metadata ?? {};
  if (!isJsonObject(metadata)) throw problemAt(file, line, "metadata must be a map, with the object's name in it");
  if ([metadata.name, metadata.namespace].some((text) => typeof text === "string" && text.includes("{{")))
    throw problemAt(file, line, `this object ${HELM_TEMPLATE_ADVICE}`);
  return { ...object, metadata };
}
