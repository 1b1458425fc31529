// Writes objects and lists in the form that the client accepts.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/responsewriters/writers.go.
import type { Awaitable } from "../../base/async.ts";
import { isJsonObject } from "../../base/json.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import { notAcceptable } from "../../model/status.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import { idOfKind, pauseIfLarge, type Steps } from "../../registry/shared-reads.ts";
import type { Listing } from "../../registry/verbs/list.ts";
import { hasMoreValuesThan } from "../../store/json-members.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import { toYaml, toYamlLine } from "../../wire/yaml.ts";
import { type Chunk, type HttpResponse, jsonTextResponse, streamOf } from "../transport/http.ts";
import { matchesMediaType, parseAccept } from "./accept.ts";
import { itemOf, listItemJson, objectJson } from "./object-json.ts";
import { type ListForm, selectView, type View, type ViewRequest } from "./printers/view.ts";
import { encodingOf, type Part, type Sender } from "./sender.ts";

export interface Output {
  readonly format: "json" | "yaml";
  readonly view?: View;
}

const FORMATS = ["json", "yaml"] as const;
const PLAIN_JSON: Output = { format: "json" };
/** An object with more is written on one line. Indented, it could take 30 times its size, and seconds to write. */
const MAX_INDENTED_VALUES = 30_000;
const CONVERTED_AHEAD_BYTES = 256 * 1024;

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

export function isPlainJson({ format, view }: Output): boolean {
  return format === "json" && !view;
}

export function objectResponse({ format, view }: Output, code: number, value: unknown): HttpResponse {
  const object = value as KubeObject;
  const json =
    view && !isStatus(value)
      ? view.one(itemOf(view, object), object.metadata.resourceVersion, true)
      : JSON.stringify(value);
  if (format === "json") return jsonTextResponse(code, json);
  return { code, headers: { "content-type": "application/yaml" }, body: yamlOf(json) };
}

export async function storedObjectResponse(
  output: Output,
  kind: ServedKind,
  value: StoredValue,
  sender: Sender,
): Promise<HttpResponse> {
  const { format, view } = output;
  const encoding = encodingOf(`one ${idOfForm(output, kind)}`, function* () {
    if (format === "yaml") yield* pauseIfLarge(value);
    const item = yield* objectJson({ kind, view }, value, value.revision);
    const json = view ? view.one(item, String(value.revision), true) : item;
    return format === "json" ? `${json}\n` : yield* inYaml(value, json);
  });
  const body = await sender.one({ value, encoding, isShared: false });
  return { code: 200, headers: { "content-type": `application/${format}` }, body };
}

/** The list is never whole in memory. `check` is awaited before each chunk, and throws to cut the list short. */
export function listResponse(
  output: Output,
  kind: ServedKind,
  listing: Listing,
  sender: Sender,
  check: () => Awaitable<void>,
): Awaitable<HttpResponse> {
  const parts = listParts(output, kind, listing);
  const respond = (ready: Chunk[]): HttpResponse => {
    const body = streamOf(async () => {
      const chunk = ready.shift() ?? (await sender.nextChunk(parts));
      if (chunk) await check();
      return chunk;
    });
    return { code: 200, headers: { "content-type": `application/${output.format}` }, body };
  };
  return kind.storage.converter ? firstChunks(sender, parts).then(respond) : respond([]);
}

/** Makes the start of a list before its code is sent, so that a conversion webhook's failure can be the answer. */
async function firstChunks(sender: Sender, parts: AsyncIterator<Part>): Promise<Chunk[]> {
  const chunks: Chunk[] = [];
  for (let length = 0; length < CONVERTED_AHEAD_BYTES; ) {
    const chunk = await sender.nextChunk(parts);
    if (!chunk) break;
    chunks.push(chunk);
    length += chunk.length;
  }
  return chunks;
}

async function* listParts(output: Output, kind: ServedKind, { metadata, items }: Listing): AsyncIterator<Part> {
  const { format, view } = output;
  const { head, member } = view ?? plainList(kind.type);
  const isJson = format === "json";
  const encoding = encodingOf(`item ${idOfForm(output, kind)}`, function* (value) {
    if (!isJson) yield* pauseIfLarge(value);
    const json = yield* listItemJson({ kind, view }, value);
    return isJson ? json : yield* inYaml(value, `[${json}]`);
  });
  yield isJson ? `${JSON.stringify(head(metadata)).slice(0, -1)},"${member}":[` : `${toYaml(head(metadata))}${member}:`;
  let isFirst = true;
  for (const item of items()) {
    const value = await item;
    if (value && isJson && !isFirst) yield ",";
    if (value && !isJson && isFirst) yield "\n";
    yield value && { value, encoding, isShared: false };
    isFirst &&= !value;
  }
  if (isJson) yield "]}\n";
  else if (isFirst) yield " []\n";
}

function idOfForm({ format, view }: Output, kind: ServedKind): string {
  return `${idOfKind(kind)} ${format} ${view?.id}`;
}

function* inYaml(value: StoredValue, json: string): Steps<string> {
  yield* pauseIfLarge(value);
  return yamlOf(json);
}

/** `json` is an object, or a list of one. */
function yamlOf(json: string): string {
  if (!hasMoreValuesThan(MAX_INDENTED_VALUES, json)) return toYaml(JSON.parse(json));
  return `${toYamlLine(json.startsWith("[") ? `- ${json.slice(1, -1)}` : json)}\n`;
}

function isStatus(value: unknown): boolean {
  return isJsonObject(value) && value.kind === "Status" && value.apiVersion === "v1";
}

function plainList(type: ResourceType): ListForm {
  const apiVersion = apiVersionOf(type);
  return { member: "items", head: (metadata) => ({ kind: type.listKind ?? `${type.kind}List`, apiVersion, metadata }) };
}
