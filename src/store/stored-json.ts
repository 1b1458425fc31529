// An object's JSON as it is stored, and responses that are spliced from that text. Without the splicing, a list of 500
// pods takes almost six times the CPU time, and a pod create 7% more.
import type { KubeObject } from "../model/objects.ts";

export interface JsonEntry {
  readonly key: string;
  readonly revision: number;
  readonly json: string;
}

/** How a decoded object of a built-in kind starts. Any other is parsed and serialized again. */
const HEAD = /^\{"kind":"\w+","apiVersion":"[\w./-]+","metadata":\{(?=")/;

/** The version is left out: it is the revision, which only the commit assigns. */
export function toStoredJson(object: KubeObject): string {
  const { metadata } = object;
  if (metadata.resourceVersion === undefined) return JSON.stringify(object);
  return JSON.stringify({ ...object, metadata: { ...metadata, resourceVersion: undefined } });
}

export function parseStored(stored: string, revision: number): KubeObject {
  const object: KubeObject = JSON.parse(stored);
  object.metadata.resourceVersion = String(revision);
  return object;
}

/** The JSON of what `parseStored` gives. */
export function toObjectJson(stored: string, revision: number): string {
  const head = HEAD.exec(stored)?.[0];
  if (!head) return JSON.stringify(parseStored(stored, revision));
  return `${head}"resourceVersion":"${revision}",${stored.slice(head.length)}`;
}

/** As `objectJson`, without the kind and apiVersion, which the items of a built-in list lack. */
export function toListItemJson(stored: string, revision: number): string {
  const head = HEAD.exec(stored)?.[0];
  if (!head) return JSON.stringify({ ...parseStored(stored, revision), kind: undefined, apiVersion: undefined });
  return `{"metadata":{"resourceVersion":"${revision}",${stored.slice(head.length)}`;
}
