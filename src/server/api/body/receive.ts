// Reads and decodes a request's body and options. Large YAML takes seconds to parse, so another thread does that.

import type { Awaitable } from "../../../base/async.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { unsupportedMediaType } from "../../../model/status.ts";
import type { Caller } from "../../../registry/caller.ts";
import { decodeObject } from "../../../registry/decode.ts";
import {
  type DeleteOptions,
  isDryRun,
  parseDeleteOptions,
  parseFieldManager,
  parseWriteOptions,
} from "../../../registry/options.ts";
import type { RequestContext } from "../../../registry/request-context.ts";
import { decodeBody } from "../../../wire/body.ts";
import { type Decoded, utf8Text } from "../../../wire/decoded.ts";
import { checkDepth } from "../../../wire/patch/bounds.ts";
import { type Patch, type PatchType, parsePatch, toPatch } from "../../../wire/patch/patch.ts";
import { asJson } from "../../../wire/yaml.ts";
import { type HttpRequest, header } from "../../transport/http.ts";

export const MAX_INLINE_YAML_BYTES = 4096;
const PROTOBUF_TYPE = /^\s*application\/vnd\.kubernetes\.protobuf/i;
const YAML_TYPE = /^\s*application\/yaml\s*(;|$)/i;

interface RoutedRequest {
  readonly request: HttpRequest;
  readonly query: URLSearchParams;
  readonly ctx: RequestContext;
}

/** The object of a POST or PUT, and the context with the query's options. */
export async function receiveObject(
  routed: RoutedRequest,
  optionsKind: string,
): Promise<{ ctx: RequestContext; sent: KubeObject }> {
  const { request, query } = routed;
  const { dryRun, fieldValidation } = parseWriteOptions(query, optionsKind);
  if (routed.ctx.kind.strategy.isCustom && PROTOBUF_TYPE.test(header(request, "content-type") ?? ""))
    throw unsupportedMediaType("a custom object has no protobuf form: send application/json or application/yaml");
  const { caller } = routed.ctx;
  const { value, duplicateFields, isCut } = await decodeBytes(await receiveBytes(request, caller), request, caller);
  const ctx = buildWriteContext(routed, dryRun, optionsKind);
  const sent = decodeObject(ctx, { value, duplicateFields, fieldValidation });
  if (isCut) checkDepth(sent);
  request.onDecoded?.(sent);
  return { ctx, sent };
}

export async function receiveDeleteOptions({
  request,
  query,
  ctx,
}: RoutedRequest): Promise<{ ctx: RequestContext; options: DeleteOptions }> {
  const bytes = await receiveBytes(request, ctx.caller);
  const body = bytes.length > 0 ? (await decodeBytes(bytes, request, ctx.caller)).value : undefined;
  const options = parseDeleteOptions(query, body);
  if (body) request.onDecoded?.({ kind: "DeleteOptions", apiVersion: "meta.k8s.io/v1", ...options });
  return { ctx: { ...ctx, dryRun: isDryRun(options.dryRun, "DeleteOptions") }, options };
}

export async function receivePatch(type: PatchType, request: HttpRequest, caller: Caller): Promise<Patch> {
  const bytes = await receiveBytes(request, caller);
  if (type !== "apply" || bytes.length <= MAX_INLINE_YAML_BYTES) return parsePatch(type, bytes);
  return toPatch(type, await parseLargeYaml(bytes, caller));
}

export function buildWriteContext(
  { ctx, query, request }: RoutedRequest,
  dryRun: boolean,
  optionsKind: string,
): RequestContext & { fieldManager: string } {
  const options = {
    dryRun: query.getAll("dryRun"),
    fieldManager: query.get("fieldManager"),
    fieldValidation: query.get("fieldValidation"),
  };
  const fieldManager = parseFieldManager(query, header(request, "user-agent"), optionsKind);
  // On Node.js 20 a spread that adds members gives each result a shape of its own, which slows all that reads it.
  const { caller, kind, subresource, namespace, name } = ctx;
  return { caller, kind, subresource, namespace, name, dryRun, options, fieldManager, receipt: {} };
}

/** A client decides how long its body takes. If it loses access meanwhile, the body is neither parsed nor audited. */
export async function receiveBytes(request: HttpRequest, caller: Caller): Promise<Uint8Array> {
  const bytes = await request.body();
  await caller.reauthorizeIfStale();
  return bytes;
}

/** The body as JSON data, whichever of the media types it came in. */
export function decodeBytes(bytes: Uint8Array, request: HttpRequest, caller: Caller): Awaitable<Decoded> {
  const contentType = header(request, "content-type");
  return bytes.length > MAX_INLINE_YAML_BYTES && YAML_TYPE.test(contentType ?? "")
    ? parseLargeYaml(bytes, caller)
    : decodeBody(bytes, contentType);
}

async function parseLargeYaml(bytes: Uint8Array, caller: Caller): Promise<Decoded> {
  const json = asJson(utf8Text(bytes));
  if (json) return json;
  const { parseOnThread } = await import("./yaml-thread.ts");
  return parseOnThread(bytes, caller.user.username);
}
