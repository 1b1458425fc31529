// An object's JSON as it is stored, and responses that are spliced from that text. Without the splicing, a list of 500
// pods takes almost six times the CPU time, and a pod create 7% more.
import type { KubeObject } from "../model/objects.ts";
import { memberJson, membersOf, withoutMembers } from "./json-members.ts";

/** How a decoded object of a built-in kind starts. In any other, the metadata must be looked for. */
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
  if (!head) return withVersion(stored, revision);
  return `${head}"resourceVersion":"${revision}",${stored.slice(head.length)}`;
}

/** As `toObjectJson`, without the kind and apiVersion, which the items of a built-in list lack. */
export function toListItemJson(stored: string, revision: number): string {
  const head = HEAD.exec(stored)?.[0];
  if (!head) return withVersion(withoutMembers(stored, ["kind", "apiVersion"]), revision);
  return `{"metadata":{"resourceVersion":"${revision}",${stored.slice(head.length)}`;
}

/** The JSON of the metadata that `parseStored` gives. */
export function toMetadataJson(stored: string, revision: number): string {
  return versioned(memberJson(stored, "metadata") ?? "{}", revision);
}

function withVersion(stored: string, revision: number): string {
  for (const { name, value, end } of membersOf(stored)) {
    if (name === "metadata")
      return stored.slice(0, value) + versioned(stored.slice(value, end), revision) + stored.slice(end);
  }
  return stored;
}

function versioned(metadata: string, revision: number): string {
  return `{"resourceVersion":"${revision}"${metadata === "{}" ? "" : ","}${metadata.slice(1)}`;
}
