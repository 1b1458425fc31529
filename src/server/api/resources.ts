// Which verb of which kind a resource request reaches.

import { scaleKind } from "../../kinds/autoscaling/scale.ts";
import type { ResourceAttributes } from "../../model/attributes.ts";
import type { RequestInfo } from "../../model/request-info.ts";
import { methodNotAllowed, noSuchPath } from "../../model/status.ts";
import type { ServedKind } from "../../registry/catalog.ts";
import type { CreateHandler } from "../../registry/create-handler.ts";
import type { Caller, Registry, RequestContext } from "../../registry/request-context.ts";
import type { WatchHub } from "../../registry/watch/hub.ts";
import { type HttpRequest, type HttpResponse, header } from "../transport/http.ts";
import { negotiate } from "./output.ts";
import { VERBS } from "./verbs.ts";

export interface Resources {
  readonly registry: Registry;
  readonly watches: WatchHub;
  /** By resource id, followed by `/` and the subresource if there is one. */
  readonly createHandlers: ReadonlyMap<string, CreateHandler>;
  /** Awaited between the creation of an object and the answer. */
  created(call: RequestContext, name: string): Promise<void> | undefined;
}

type ResourceTarget = RequestInfo & { readonly attributes: ResourceAttributes };

const NEEDS_NAME = ["get", "update", "patch", "delete"];
const ACROSS_NAMESPACES = ["list", "watch"];
/** What needs a running container or a network path to one. */
const NOT_SERVED = ["attach", "exec", "log", "portforward", "proxy"];

export function serveResource(
  resources: Resources,
  request: HttpRequest,
  target: ResourceTarget,
  caller: Caller,
): Promise<HttpResponse> {
  const { attributes: action, name, query } = target;
  const kind = resources.registry.catalog.find(action.group, action.version, action.resource);
  if (!kind || !exists(kind, target)) throw noSuchPath();
  if (NOT_SERVED.includes(action.subresource))
    throw methodNotAllowed(`kubevouch runs no containers, so it has no ${action.subresource}`);
  const verb = VERBS.get(action.verb);
  if (!verb || !allows(kind, target) || (action.verb === "watch" && request.method !== "GET")) {
    throw methodNotAllowed(`the server does not allow ${request.method} on the requested resource`);
  }
  if (kind.warning) caller.warn(kind.warning);
  const namespace = target.inNamespace ? action.namespace : "";
  const served = action.subresource === "scale" ? scaleKind(resources.registry.store, kind) : kind;
  const call = { caller, kind: served, subresource: action.subresource, namespace, name, dryRun: false };
  const isList = action.verb === "list" || action.verb === "deletecollection";
  const subject = { kind, subresource: action.subresource, isList, query, clock: resources.registry.clock };
  return verb({ resources, request, query, call, output: negotiate(header(request, "accept"), subject) });
}

function exists({ type }: ServedKind, { attributes: action, name, inNamespace, wellFormed }: ResourceTarget): boolean {
  if (!wellFormed || action.verb === "proxy") return false;
  if (inNamespace !== type.namespaced && (inNamespace || name || !type.verbs.includes("list"))) return false;
  if (action.subresource)
    return action.verb !== "watch" && type.subresources.some((each) => each.name === action.subresource);
  return !name || type.verbs.includes("get");
}

function allows(
  { type }: ServedKind,
  { attributes: { verb, subresource }, name, inNamespace }: ResourceTarget,
): boolean {
  if (subresource) return type.subresources.some((each) => each.name === subresource && each.verbs.includes(verb));
  if (type.namespaced && !inNamespace && !ACROSS_NAMESPACES.includes(verb)) return false;
  return type.verbs.includes(verb) && (verb === "watch" || NEEDS_NAME.includes(verb) === Boolean(name));
}
