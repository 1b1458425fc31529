// Objects and lists in the form that the client accepts.
import type { ResourceType } from "../model/kinds.ts";
import { apiVersionOf, type KubeObject } from "../model/objects.ts";
import { notAcceptable } from "../model/status.ts";
import type { Listing } from "../registry/list.ts";
import { toYaml } from "../wire/yaml.ts";
import { admits, parseAccept } from "./accept.ts";
import { type HttpResponse, jsonResponse } from "./http.ts";

export interface Output {
  readonly format: "json" | "yaml";
}

const PLAIN_JSON: Output = { format: "json" };
const CHUNK_CHARACTERS = 64 * 1024;

export function negotiate(accept: string | undefined): Output {
  if (accept === undefined || accept === "application/json") return PLAIN_JSON;
  for (const range of parseAccept(accept)) {
    if (range.parameters.has("as")) continue;
    if (admits(range, "application/json")) return PLAIN_JSON;
    if (admits(range, "application/yaml")) return { format: "yaml" };
  }
  throw notAcceptable("answers come as application/json or application/yaml: accept one of them");
}

export function objectResponse({ format }: Output, code: number, value: unknown): HttpResponse {
  return format === "json"
    ? jsonResponse(code, value)
    : { code, headers: { "content-type": "application/yaml" }, body: toYaml(value) };
}

export function listResponse(output: Output, type: ResourceType, { metadata, items }: Listing): HttpResponse {
  const head = { kind: `${type.kind}List`, apiVersion: apiVersionOf(type), metadata };
  if (output.format === "yaml") return objectResponse(output, 200, { ...head, items: Array.from(items, asItem) });
  return { code: 200, headers: { "content-type": "application/json" }, body: jsonChunks(head, items) };
}

function asItem({ apiVersion, kind, ...item }: KubeObject): KubeObject {
  return item;
}

/** A large list is never whole in memory, and other requests get their turn between its chunks. */
async function* jsonChunks(head: object, items: Iterable<KubeObject>): AsyncIterable<string> {
  let chunk = `${JSON.stringify(head).slice(0, -1)},"items":[`;
  let separator = "";
  for (const item of items) {
    chunk += separator + JSON.stringify(asItem(item));
    separator = ",";
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
    await new Promise(setImmediate);
  }
  yield `${chunk}]}\n`;
}
