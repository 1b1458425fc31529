// Each verb's way from the query and the body to the registry, and back to a response.

import type { KubeObject } from "../../model/objects.ts";
import { detailsOf, noSuchPath, success, unsupportedMediaType } from "../../model/status.ts";
import { applyObject } from "../../registry/apply.ts";
import { createObject } from "../../registry/create.ts";
import { decodeObject } from "../../registry/decode.ts";
import { deleteEach, deleteObject } from "../../registry/delete.ts";
import { listAsJson, listObjects, requestedVersion } from "../../registry/list.ts";
import {
  type DeleteOptions,
  deleteOptions,
  fieldManagerOf,
  isDryRun,
  patchOptions,
  writeOptions,
} from "../../registry/options.ts";
import { patchObject, patchTypesOf } from "../../registry/patch.ts";
import type { RequestContext } from "../../registry/request-context.ts";
import { replaceObject, type Updated } from "../../registry/update.ts";
import { getObject } from "../../registry/write.ts";
import { checkDepth } from "../../wire/patch/bounds.ts";
import { patchTypeOf } from "../../wire/patch/patch.ts";
import { type HttpRequest, type HttpResponse, header, jsonTextResponse } from "../transport/http.ts";
import { decodeReceived, receiveBytes, receivePatch } from "./body/receive.ts";
import { isPlainJson, listResponse, type Output, objectResponse, storedListResponse } from "./output.ts";
import type { Resources } from "./resources.ts";
import { watch } from "./watch-verb.ts";

export interface Exchange {
  readonly resources: Resources;
  readonly request: HttpRequest;
  readonly query: URLSearchParams;
  readonly call: RequestContext;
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

async function get({ resources: { registry }, query, call, output }: Exchange): Promise<HttpResponse> {
  requestedVersion(registry, query);
  const object = getObject(registry, call);
  return objectResponse(output, 200, call.kind.shown?.(object) ?? object);
}

async function list({ resources: { registry }, query, call, output }: Exchange): Promise<HttpResponse> {
  const stored = isPlainJson(output) && listAsJson(registry, call, query);
  if (stored) return storedListResponse(call.kind.type, stored);
  return listResponse(output, call.kind.type, listObjects(registry, call, query));
}

async function create(exchange: Exchange): Promise<HttpResponse> {
  const { registry, createHandlers } = exchange.resources;
  const { call, sent } = await readObject(exchange, "CreateOptions");
  const { id } = call.kind.type;
  const handler = createHandlers.get(call.subresource ? `${id}/${call.subresource}` : id);
  if (handler) return objectResponse(exchange.output, 201, await handler.create(call, sent));
  if (call.subresource || !isStored(call)) throw noSuchPath();
  return written(exchange, call, { object: await createObject(registry, call, sent), created: true });
}

async function update(exchange: Exchange): Promise<HttpResponse> {
  const { call, sent } = await readObject(exchange, "UpdateOptions");
  return written(exchange, call, await replaceObject(exchange.resources.registry, call, sent));
}

async function patch(exchange: Exchange): Promise<HttpResponse> {
  const type = patchTypeOf(header(exchange.request, "content-type"), patchTypesOf(exchange.call));
  const { dryRun, fieldValidation, force } = patchOptions(exchange.query, type);
  const call = writeCall(exchange, dryRun, "PatchOptions");
  const body = { ...(await receivePatch(type, exchange.request, call.caller)), fieldValidation };
  exchange.request.onDecoded?.(body.value);
  const { registry } = exchange.resources;
  if (body.type !== "apply") return written(exchange, call, await patchObject(registry, call, body));
  return written(exchange, call, await applyObject(registry, call, { ...body, manager: call.fieldManager, force }));
}

async function deleteOne(exchange: Exchange): Promise<HttpResponse> {
  const { call, options } = await readDeleteOptions(exchange);
  const { object, gone } = await deleteObject(exchange.resources.registry, call, options);
  if (gone && !call.kind.strategy.returnsDeleted) {
    return objectResponse(
      exchange.output,
      200,
      success({ ...detailsOf(call.kind.type.id, call.name), uid: object.metadata.uid }),
    );
  }
  return objectResponse(exchange.output, !gone && options.orphanDependents === false ? 202 : 200, object);
}

async function deleteCollection(exchange: Exchange): Promise<HttpResponse> {
  const { registry } = exchange.resources;
  const { call, options } = await readDeleteOptions(exchange);
  const listing = listObjects(registry, call, exchange.query);
  const listed = { ...listing, items: [...listing.items] };
  await deleteEach(registry, call, options, listed);
  return listResponse(exchange.output, call.kind.type, listed);
}

async function written(
  { resources, output }: Exchange,
  call: RequestContext,
  { object, created }: Updated,
): Promise<HttpResponse> {
  if (created) await resources.created(call, object.metadata.name ?? "");
  const code = created ? 201 : 200;
  const json = call.receipt?.object === object && call.receipt.json;
  if (json && isPlainJson(output)) return jsonTextResponse(code, json);
  const stored = call.kind.storage.readBack?.(object) ?? object;
  return objectResponse(output, code, call.kind.shown?.(stored) ?? stored);
}

function writeCall(
  { call, query, request }: Exchange,
  dryRun: boolean,
  optionsKind: string,
): RequestContext & { fieldManager: string } {
  const options = {
    dryRun: query.getAll("dryRun"),
    fieldManager: query.get("fieldManager"),
    fieldValidation: query.get("fieldValidation"),
  };
  const fieldManager = fieldManagerOf(query, header(request, "user-agent"), optionsKind);
  // On Node.js 20 a spread that adds members gives each result a shape of its own, which slows all that reads it.
  const { caller, kind, subresource, namespace, name } = call;
  return { caller, kind, subresource, namespace, name, dryRun, options, fieldManager, receipt: {} };
}

async function readObject(
  exchange: Exchange,
  optionsKind: string,
): Promise<{ call: RequestContext; sent: KubeObject }> {
  const { dryRun, fieldValidation } = writeOptions(exchange.query, optionsKind);
  const contentType = header(exchange.request, "content-type");
  if (exchange.call.kind.strategy.isCustom && /^\s*application\/vnd\.kubernetes\.protobuf/i.test(contentType ?? ""))
    throw unsupportedMediaType("a custom object has no protobuf form: send application/json or application/yaml");
  const { caller } = exchange.call;
  const { value, duplicateFields, isCut } = await decodeReceived(
    await receiveBytes(exchange.request, caller),
    exchange.request,
    caller,
  );
  const call = writeCall(exchange, dryRun, optionsKind);
  const sent = decodeObject(call, { value, duplicateFields, fieldValidation });
  if (isCut) checkDepth(sent);
  exchange.request.onDecoded?.(sent);
  return { call, sent };
}

async function readDeleteOptions(exchange: Exchange): Promise<{ call: RequestContext; options: DeleteOptions }> {
  const { request, call } = exchange;
  const bytes = await receiveBytes(request, call.caller);
  const body = bytes.length > 0 ? (await decodeReceived(bytes, request, call.caller)).value : undefined;
  const options = deleteOptions(exchange.query, body);
  if (body) exchange.request.onDecoded?.({ kind: "DeleteOptions", apiVersion: "meta.k8s.io/v1", ...options });
  return { call: { ...exchange.call, dryRun: isDryRun(options.dryRun, "DeleteOptions") }, options };
}
