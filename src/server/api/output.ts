// Writes objects and lists in the form that the client accepts.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/responsewriters/writers.go.
import { isJsonObject } from "../../base/json.ts";
import { isBuiltIn, type ResourceType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import { notAcceptable } from "../../model/status.ts";
import type { Listing, Page } from "../../registry/list.ts";
import { type JsonEntry, toListItemJson } from "../../store/stored-json.ts";
import { toYaml } from "../../wire/yaml.ts";
import { type HttpResponse, jsonResponse } from "../transport/http.ts";
import { matchesMediaType, parseAccept } from "./accept.ts";
import { type ListForm, selectView, type View, type ViewRequest } from "./printers/view.ts";

export interface Output {
  readonly format: "json" | "yaml";
  readonly view?: View;
}

const FORMATS = ["json", "yaml"] as const;
const PLAIN_JSON: Output = { format: "json" };
const CHUNK_CHARACTERS = 64 * 1024;

/** Whatever can be wrong with the form asked for is refused here, so that no refusal follows a write. */
export function negotiate(accept: string | undefined, subject?: ViewRequest): Output {
  if (accept === undefined || accept === "application/json") return PLAIN_JSON;
  for (const range of parseAccept(accept)) {
    const format = FORMATS.find((each) => matchesMediaType(range, `application/${each}`));
    if (!format) continue;
    if (!range.parameters.has("as")) return { format };
    const view = subject && selectView(range, subject);
    if (view) return { format, view };
  }
  throw notAcceptable("answers come as application/json or application/yaml: accept one of them");
}

export function objectResponse({ format, view }: Output, code: number, value: unknown): HttpResponse {
  const shown = view && !isStatus(value) ? view.one(value as KubeObject, true) : value;
  return format === "json"
    ? jsonResponse(code, shown)
    : { code, headers: { "content-type": "application/yaml" }, body: toYaml(shown) };
}

export function listResponse({ format, view }: Output, type: ResourceType, listing: Listing): HttpResponse {
  const form = view ?? plainList(type);
  const parts =
    format === "json" ? jsonParts(form, listing, (item) => JSON.stringify(form.item(item))) : yamlParts(form, listing);
  return { code: 200, headers: { "content-type": `application/${format}` }, body: inChunks(parts) };
}

export function isPlainJson({ format, view }: Output): boolean {
  return format === "json" && !view;
}

/** For a built-in kind, in plain JSON. */
export function storedListResponse(type: ResourceType, page: Page<JsonEntry>): HttpResponse {
  const parts = jsonParts(plainList(type), page, ({ json, revision }) => toListItemJson(json, revision));
  return { code: 200, headers: { "content-type": "application/json" }, body: inChunks(parts) };
}

/** Made once for each watch. A Table has its columns until the first event that is not a bookmark. */
export function eventObjects({ view }: Output): (object: KubeObject, isBookmark: boolean) => unknown {
  if (!view) return (object) => object;
  let withColumns = true;
  return (object, isBookmark) => {
    const shown = view.one(object, withColumns);
    withColumns &&= isBookmark;
    return shown;
  };
}

function isStatus(value: unknown): boolean {
  return isJsonObject(value) && value.kind === "Status" && value.apiVersion === "v1";
}

function plainList(type: ResourceType): ListForm {
  const apiVersion = apiVersionOf(type);
  return {
    member: "items",
    head: (metadata) => ({ kind: type.listKind ?? `${type.kind}List`, apiVersion, metadata }),
    item: isBuiltIn(type.id) ? withoutKind : (object) => object,
  };
}

function withoutKind({ apiVersion, kind, ...item }: KubeObject): KubeObject {
  return item;
}

function* jsonParts<T>(form: ListForm, { metadata, items }: Page<T>, write: (item: T) => string): Iterable<string> {
  yield `${JSON.stringify(form.head(metadata)).slice(0, -1)},"${form.member}":[`;
  let separator = "";
  for (const item of items) {
    yield separator + write(item);
    separator = ",";
  }
  yield "]}\n";
}

function* yamlParts(form: ListForm, { metadata, items }: Listing): Iterable<string> {
  yield `${toYaml(form.head(metadata))}${form.member}:`;
  let opening = "\n";
  for (const item of items) {
    yield opening + toYaml([form.item(item)]);
    opening = "";
  }
  if (opening) yield " []\n";
}

/** A large list is never whole in memory, and other requests get their turn between its chunks. */
async function* inChunks(parts: Iterable<string>): AsyncIterable<string> {
  let chunk = "";
  for (const part of parts) {
    chunk += part;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
    await new Promise(setImmediate);
  }
  if (chunk) yield chunk;
}
