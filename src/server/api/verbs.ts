// Each generic verb's way from the query and the body to the registry, and back to a response.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers.

import type { Awaitable } from "../../base/async.ts";
import { detailsOf, noSuchPath, notFound, success } from "../../model/status.ts";
import { parsePatchOptions } from "../../registry/options.ts";
import type { CreateHandler, Registry, RequestContext } from "../../registry/request-context.ts";
import { parseSelection } from "../../registry/selection.ts";
import { applyObject } from "../../registry/verbs/apply.ts";
import { createObject } from "../../registry/verbs/create.ts";
import { deleteEach, deleteObject, withNamesOfWhatIsGone } from "../../registry/verbs/delete.ts";
import { listObjects, parseResourceVersion } from "../../registry/verbs/list.ts";
import { patchObject, patchTypesOf } from "../../registry/verbs/patch.ts";
import { replaceObject, type Updated } from "../../registry/verbs/update.ts";
import type { WatchHub } from "../../registry/watch/hub.ts";
import { Watch } from "../../registry/watch/watch.ts";
import { negotiatePatchType } from "../../wire/patch/patch.ts";
import { type HttpRequest, type HttpResponse, header } from "../transport/http.ts";
import { buildWriteContext, receiveDeleteOptions, receiveObject, receivePatch } from "./body/receive.ts";
import { listResponse, type Output, objectResponse, storedObjectResponse } from "./output.ts";
import { Sender } from "./sender.ts";
import { watchStream } from "./watch-stream.ts";
import { writtenResponse } from "./written.ts";

export interface Resources {
  readonly registry: Registry;
  readonly watches: WatchHub;
  /** By resource id, followed by `/` and the subresource if there is one. */
  readonly createHandlers: ReadonlyMap<string, CreateHandler>;
  /** Is awaited between the creation of an object and the answer. */
  created(ctx: RequestContext, name: string): Promise<void> | undefined;
}

/** One resource request, routed to its kind. */
export interface Exchange {
  readonly resources: Resources;
  readonly request: HttpRequest;
  readonly query: URLSearchParams;
  readonly ctx: RequestContext;
  readonly output: Output;
}

export const VERBS: ReadonlyMap<string, (exchange: Exchange) => Promise<HttpResponse>> = new Map([
  ["get", get],
  ["list", list],
  ["watch", watch],
  ["create", create],
  ["update", update],
  ["patch", patch],
  ["delete", deleteOne],
  ["deletecollection", deleteCollection],
]);

function isStored({ kind }: RequestContext): boolean {
  return kind.type.verbs.includes("get");
}

async function get(exchange: Exchange): Promise<HttpResponse> {
  const { registry } = exchange.resources;
  const { kind, namespace, name } = exchange.ctx;
  parseResourceVersion(registry, exchange.query);
  const value = registry.store.getValue(kind.storage.resource, namespace, name);
  if (!value) throw notFound(kind.type.id, name);
  return storedObjectResponse(exchange.output, kind, value, senderFor(exchange));
}

async function list(exchange: Exchange): Promise<HttpResponse> {
  const { resources, query, ctx, output } = exchange;
  const listing = await listObjects(resources.registry, ctx, query);
  return listResponse(output, ctx.kind, listing, senderFor(exchange), () => ctx.caller.reauthorizeIfStale());
}

async function watch(exchange: Exchange): Promise<HttpResponse> {
  const { resources, query, ctx, output } = exchange;
  const selection = await parseSelection(resources.registry.reads, ctx, query);
  const events = new Watch(resources.registry, resources.watches, ctx, selection, query);
  const body = watchStream(events, { kind: ctx.kind, view: output.view }, senderFor(exchange), ctx.caller);
  return { code: 200, headers: { "content-type": "application/json" }, body };
}

function senderFor({ resources, ctx, request }: Exchange): Sender {
  return new Sender(resources.registry.reads, ctx.caller.quotaKey, request.connection, ctx.kind.storage.converter);
}

function create(exchange: Exchange): Promise<HttpResponse> {
  return receiveObject(exchange, "CreateOptions", async (ctx, sent) => {
    if (ctx.subresource || !isStored(ctx)) throw noSuchPath();
    const object = await createObject(exchange.resources.registry, ctx, sent);
    return await respondWithWritten(exchange, ctx, { object, created: true });
  });
}

function update(exchange: Exchange): Promise<HttpResponse> {
  return receiveObject(exchange, "UpdateOptions", async (ctx, sent) =>
    respondWithWritten(exchange, ctx, await replaceObject(exchange.resources.registry, ctx, sent)),
  );
}

async function patch(exchange: Exchange): Promise<HttpResponse> {
  const type = negotiatePatchType(header(exchange.request, "content-type"), patchTypesOf(exchange.ctx));
  const { dryRun, fieldValidation, force } = parsePatchOptions(exchange.query, type);
  const ctx = buildWriteContext(exchange, dryRun, "PatchOptions");
  const { registry } = exchange.resources;
  return receivePatch(exchange, type, async (parsed) => {
    const updated = await (type === "apply"
      ? applyObject(registry, ctx, { ...parsed, fieldValidation, manager: ctx.fieldManager, force })
      : patchObject(registry, ctx, { ...parsed, fieldValidation, type }));
    return respondWithWritten(exchange, ctx, updated);
  });
}

async function deleteOne(exchange: Exchange): Promise<HttpResponse> {
  const { registry } = exchange.resources;
  const { ctx, options } = await receiveDeleteOptions(exchange);
  const { object, gone } = await deleteObject(registry, ctx, options);
  if (gone && !ctx.kind.strategy.returnsDeleted) {
    return objectResponse(
      exchange.output,
      200,
      success({ ...detailsOf(ctx.kind.type.id, ctx.name), uid: object.identity.uid }),
    );
  }
  const code = !gone && options.orphanDependents === false ? 202 : 200;
  return writtenResponse(registry, ctx, exchange.output, code, object);
}

async function deleteCollection(exchange: Exchange): Promise<HttpResponse> {
  const { registry } = exchange.resources;
  const { ctx, options } = await receiveDeleteOptions(exchange);
  const listing = await listObjects(registry, ctx, exchange.query, true);
  await deleteEach(registry, ctx, options, listing);
  // What is deleted is reported as deleted, even if that took away its caller's access.
  const check = (): Awaitable<void> => (ctx.caller.hasCommitted ? undefined : ctx.caller.reauthorizeIfStale());
  return listResponse(exchange.output, ctx.kind, withNamesOfWhatIsGone(listing, ctx.kind), senderFor(exchange), check);
}

async function respondWithWritten(
  { resources, output }: Exchange,
  ctx: RequestContext,
  { object, created }: Updated,
): Promise<HttpResponse> {
  if (created) await resources.created(ctx, object.identity.name ?? "");
  return writtenResponse(resources.registry, ctx, output, created ? 201 : 200, object);
}
