// The way of a request, from its attributes to its answer.
import { NO_AUDIT } from "../model/annotate.ts";
import type { Log } from "../model/log.ts";
import { internalError, StatusError } from "../model/status.ts";
import { messageOf } from "../model/usage-error.ts";
import { enter, type Gate } from "./gate.ts";
import { type App, type HttpRequest, type HttpResponse, jsonResponse } from "./http.ts";
import type { PathRoutes } from "./paths.ts";
import { type Resources, serveResource } from "./resources.ts";
import { targetOf } from "./target.ts";
import { warningHeaders } from "./warnings.ts";

export interface AppParts {
  readonly gate: Gate;
  readonly resources: Resources;
  readonly paths: PathRoutes;
  readonly log: Log;
}

export function createApp(parts: AppParts): App {
  return async (request) => {
    const warnings = new Set<string>();
    let response: HttpResponse;
    try {
      response = await answer(parts, request, (text) => warnings.add(text));
    } catch (thrown) {
      response = failure(thrown instanceof StatusError ? thrown : unexpected(thrown, request, parts.log));
    }
    response.headers["cache-control"] ??= "no-cache, private";
    if (warnings.size > 0) response.headers.warning = warningHeaders(warnings);
    return response;
  };
}

async function answer(
  { gate, resources, paths }: AppParts,
  request: HttpRequest,
  warn: (text: string) => void,
): Promise<HttpResponse> {
  const target = targetOf(request.method, request.url);
  const { action } = target;
  const publicHandler = paths.publicHandler(request, target.path);
  if (publicHandler) return publicHandler(request, target.query);
  const caller = await enter(gate, request, target, warn, NO_AUDIT);
  if (action.path !== undefined) return paths.serve(request, action.path, target.query, caller);
  return serveResource(resources, request, { ...target, action }, caller);
}

function failure(error: StatusError): HttpResponse {
  const response = jsonResponse(error.code, error.toStatus());
  if (error.details?.retryAfterSeconds) response.headers["retry-after"] = String(error.details.retryAfterSeconds);
  return response;
}

function unexpected(thrown: unknown, { method, url }: HttpRequest, log: Log): StatusError {
  const error = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
  log.error("a request failed", { method, path: url.split("?")[0], error });
  return internalError("the server could not carry out the request: see its log");
}
