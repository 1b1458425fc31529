// Reads and decodes a request's body and options.

import type { Awaitable } from "../../../base/async.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { tooLarge, unsupportedMediaType } from "../../../model/status.ts";
import type { Caller } from "../../../registry/caller.ts";
import {
  type DeleteOptions,
  isDryRun,
  parseDeleteOptions,
  parseFieldManager,
  parseWriteOptions,
} from "../../../registry/options.ts";
import type { Registry, RequestContext } from "../../../registry/request-context.ts";
import type { LazyJson, LazyObject } from "../../../registry/write/lazy.ts";
import { pauseIfDue, runStage } from "../../../registry/write/stage.ts";
import { decodeBody } from "../../../wire/body.ts";
import type { Decoded } from "../../../wire/decoded.ts";
import type { PatchType } from "../../../wire/patch/patch.ts";
import { HEAVY } from "../../../wire/weight.ts";
import { type HttpRequest, header } from "../../transport/http.ts";
import { decodeOnThread } from "../workers/workers.ts";
import { DECODE_OBJECT, DECODE_PATCH, type ParsedPatch, PROTOBUF_TYPE, type RawBody, weighBody } from "./decoding.ts";

/**
 * Bounds a review, a token request, an eviction, a binding and the options of a delete, which are acted on by the main
 * thread. A review of a user with 5,000 groups has about half of this.
 */
const MAX_UNSTORED_BYTES = 512 * 1024;

interface RoutedRequest {
  readonly resources: { readonly registry: Registry };
  readonly request: HttpRequest;
  readonly query: URLSearchParams;
  readonly ctx: RequestContext;
}

/** Gives `use` the object of a POST or PUT, and the context with the query's options. */
export async function receiveObject<T>(
  routed: RoutedRequest,
  optionsKind: string,
  use: (ctx: RequestContext, sent: LazyObject) => Promise<T>,
  isStored = true,
): Promise<T> {
  const { request, query } = routed;
  const { dryRun, fieldValidation } = parseWriteOptions(query, optionsKind);
  if (routed.ctx.kind.strategy.isCustom && PROTOBUF_TYPE.test(header(request, "content-type") ?? ""))
    throw unsupportedMediaType("a custom object has no protobuf form: send application/json or application/yaml");
  const bytes = await receiveBytes(request, routed.ctx.caller);
  if (!isStored) checkUnstoredSize(bytes.length);
  const ctx = buildWriteContext(routed, dryRun, optionsKind);
  const body = rawBody(bytes, request);
  return await withRoomFor(body, routed, async () => {
    const input = { body, fieldValidation };
    const { sent } = await runStage(routed.resources.registry, ctx, DECODE_OBJECT, input, body.weight);
    request.onDecoded?.(sent);
    return await use(ctx, sent);
  });
}

/** The same for a POST that is acted on and not stored. */
export function receiveUnstored<T>(
  routed: RoutedRequest,
  use: (ctx: RequestContext, sent: KubeObject) => Promise<T>,
): Promise<T> {
  return receiveObject(routed, "CreateOptions", (ctx, sent) => use(ctx, unstoredValue(sent)), false);
}

export async function receiveDeleteOptions({
  request,
  query,
  ctx,
}: Omit<RoutedRequest, "resources">): Promise<{ ctx: RequestContext; options: DeleteOptions }> {
  const bytes = await receiveBytes(request, ctx.caller);
  const body = bytes.length > 0 ? (await decodeBytes(bytes, request, ctx.caller)).value : undefined;
  const options = parseDeleteOptions(query, body);
  if (body) request.onDecoded?.({ kind: "DeleteOptions", apiVersion: "meta.k8s.io/v1", ...options });
  return { ctx: { ...ctx, dryRun: isDryRun(options.dryRun, "DeleteOptions") }, options };
}

export async function receivePatch<T>(
  routed: RoutedRequest,
  type: PatchType,
  use: (patch: ParsedPatch) => Promise<T>,
): Promise<T> {
  const { resources, request, ctx } = routed;
  const body = rawBody(await receiveBytes(request, ctx.caller), request);
  return await withRoomFor(body, routed, async () => {
    const parsed = await runStage(resources.registry, ctx, DECODE_PATCH, { body, type }, body.weight);
    request.onDecoded?.(parsed.patch);
    return await use(parsed);
  });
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

/** A body that is not stored, as JSON data, whichever of the media types it came in. */
export function decodeBytes(bytes: Uint8Array, request: HttpRequest, { quotaKey }: Caller): Awaitable<Decoded> {
  checkUnstoredSize(bytes.length);
  const { contentType, weight } = rawBody(bytes, request);
  if (weight >= HEAVY)
    return decodeOnThread({ bytes, contentType }, quotaKey).then((each) => ({
      ...each,
      value: unstoredValue(each.value),
    }));
  return pauseIfDue({ quotaKey }, weight)?.then(() => decodeBody(bytes, contentType)) ?? decodeBody(bytes, contentType);
}

function rawBody(bytes: Uint8Array, request: HttpRequest): RawBody {
  const contentType = header(request, "content-type");
  return { bytes, contentType, weight: weighBody(bytes, contentType) };
}

/** A heavy body waits as bytes, which are counted, until there is room for what it decodes to. */
function withRoomFor<T>({ weight }: RawBody, { resources, ctx }: RoutedRequest, work: () => Promise<T>): Promise<T> {
  return weight < HEAVY ? work() : resources.registry.workers.withRoom("body", ctx.caller.quotaKey, work);
}

/** YAML's aliases and protobuf can stand for more than their own size. */
function unstoredValue<T>(decoded: LazyJson<T>): T {
  if (!decoded.isParsed) checkUnstoredSize(decoded.json.length);
  return decoded.value;
}

function checkUnstoredSize(bytes: number): void {
  if (bytes > MAX_UNSTORED_BYTES)
    throw tooLarge(`the body of this request can have ${MAX_UNSTORED_BYTES} bytes at most`);
}
