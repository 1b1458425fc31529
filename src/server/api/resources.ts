// Routes an authorized request to a path, to a verb of a kind, or to the handler of a review.
// Upstream: k8s.io/apiserver/pkg/endpoints/installer.go.

import { scaleKind } from "../../kinds/autoscaling/scale.ts";
import type { ResourceAttributes } from "../../model/attributes.ts";
import type { RequestInfo } from "../../model/request-info.ts";
import { methodNotAllowed, noSuchPath } from "../../model/status.ts";
import type { Caller } from "../../registry/caller.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import type { CreateHandler, RequestContext } from "../../registry/request-context.ts";
import { type HttpRequest, type HttpResponse, header } from "../transport/http.ts";
import { receiveUnstored } from "./body/receive.ts";
import type { AuthHandler } from "./filters/handler.ts";
import { negotiate, objectResponse } from "./output.ts";
import type { PathRoutes } from "./paths.ts";
import { type Exchange, type Resources, VERBS } from "./verbs.ts";

export interface Routes {
  readonly resources: Resources;
  readonly paths: PathRoutes;
}

type ResourceRequestInfo = RequestInfo & { readonly attributes: ResourceAttributes };

const NEEDS_NAME = ["get", "update", "patch", "delete"];
const ACROSS_NAMESPACES = ["list", "watch"];
/** What needs a running container or a network path to one. */
const NOT_SERVED = ["attach", "exec", "log", "portforward", "proxy"];

/** The end of the handler chain. */
export function dispatch({ resources, paths }: Routes): AuthHandler<Caller> {
  return ({ http, requestInfo }, caller) =>
    isResourceRequest(requestInfo)
      ? serveResource(resources, http, requestInfo, caller)
      : paths.serve(http, requestInfo.path, requestInfo.query, caller);
}

function isResourceRequest(requestInfo: RequestInfo): requestInfo is ResourceRequestInfo {
  return requestInfo.attributes.path === undefined;
}

function serveResource(
  resources: Resources,
  request: HttpRequest,
  requestInfo: ResourceRequestInfo,
  caller: Caller,
): Promise<HttpResponse> {
  const { attributes, name, query } = requestInfo;
  const kind = resources.registry.catalog.find(attributes.group, attributes.version, attributes.resource);
  if (!kind || !exists(kind, requestInfo)) throw noSuchPath();
  if (NOT_SERVED.includes(attributes.subresource))
    throw methodNotAllowed(`kubevouch runs no containers, so it has no ${attributes.subresource}`);
  const verb = VERBS.get(attributes.verb);
  if (!verb || !allows(kind, requestInfo) || (attributes.verb === "watch" && request.method !== "GET")) {
    throw methodNotAllowed(`the server does not allow ${request.method} on the requested resource`);
  }
  if (kind.warning) caller.warn(kind.warning);
  const namespace = requestInfo.inNamespace ? attributes.namespace : "";
  const served = attributes.subresource === "scale" ? scaleKind(resources.registry.store, kind) : kind;
  const ctx = { caller, kind: served, subresource: attributes.subresource, namespace, name, dryRun: false };
  const isList = attributes.verb === "list" || attributes.verb === "deletecollection";
  const subject = { kind, subresource: attributes.subresource, isList, query, clock: resources.registry.clock };
  const exchange = { resources, request, query, ctx, output: negotiate(header(request, "accept"), subject) };
  const handler = attributes.verb === "create" ? findCreateHandler(resources, ctx) : undefined;
  return handler ? serveUnstored(handler, exchange) : verb(exchange);
}

function findCreateHandler(
  { createHandlers }: Resources,
  { kind, subresource }: RequestContext,
): CreateHandler | undefined {
  return createHandlers.get(subresource ? `${kind.type.id}/${subresource}` : kind.type.id);
}

/** A review, or another POST whose body is not stored, goes straight to its handler and passes no generic verb. */
function serveUnstored(handler: CreateHandler, exchange: Exchange): Promise<HttpResponse> {
  return receiveUnstored(exchange, async (ctx, sent) =>
    objectResponse(exchange.output, 201, await handler.create(ctx, sent)),
  );
}

function exists({ type }: ServedKind, { attributes, name, inNamespace, wellFormed }: ResourceRequestInfo): boolean {
  if (!wellFormed || attributes.verb === "proxy") return false;
  if (inNamespace !== type.namespaced && (inNamespace || name || !type.verbs.includes("list"))) return false;
  if (attributes.subresource)
    return attributes.verb !== "watch" && type.subresources.some((each) => each.name === attributes.subresource);
  return !name || type.verbs.includes("get");
}

function allows(
  { type }: ServedKind,
  { attributes: { verb, subresource }, name, inNamespace }: ResourceRequestInfo,
): boolean {
  if (subresource) return type.subresources.some((each) => each.name === subresource && each.verbs.includes(verb));
  if (type.namespaced && !inNamespace && !ACROSS_NAMESPACES.includes(verb)) return false;
  return type.verbs.includes(verb) && (verb === "watch" || NEEDS_NAME.includes(verb) === Boolean(name));
}
