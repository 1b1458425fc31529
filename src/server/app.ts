// The way of a request, from its attributes to its answer.

import { randomUUID } from "node:crypto";
import { NO_AUDIT } from "../model/annotate.ts";
import type { Action } from "../model/attributes.ts";
import type { Log } from "../model/log.ts";
import { internalError, StatusError } from "../model/status.ts";
import { messageOf } from "../model/usage-error.ts";
import { ANONYMOUS, UNAUTHENTICATED } from "../model/users.ts";
import type { Caller } from "../registry/call.ts";
import type { Auditor, RequestAudit } from "./audit/request-audit.ts";
import { enter, type Gate, type Passage } from "./gate.ts";
import { type App, type HttpRequest, type HttpResponse, header, jsonResponse } from "./http.ts";
import type { RequestMetrics } from "./metrics/requests.ts";
import type { PathRoutes } from "./paths.ts";
import type { Probes } from "./probes.ts";
import { type Resources, serveResource } from "./resources.ts";
import { type Target, targetOf } from "./target.ts";
import { warningHeaders } from "./warnings.ts";

export interface AppParts {
  readonly gate: Gate;
  readonly resources: Resources;
  readonly paths: PathRoutes;
  readonly metrics: RequestMetrics;
  readonly auditor: Auditor | undefined;
  readonly onFailure?: Probes["onFailure"];
  readonly log: Log;
}

/** What is known of a request so far. */
interface Progress {
  readonly id: string;
  readonly warnings: Set<string>;
  readonly passage: Passage;
  action?: Action;
  audit?: RequestAudit;
  authorized?: Target;
}

export function createApp(parts: AppParts): App {
  return async (request) => {
    const started = performance.now();
    const progress: Progress = { id: auditIdOf(request), warnings: new Set(), passage: {} };
    let response: HttpResponse;
    try {
      response = await answer(parts, request, progress);
      if (progress.audit) response = await progress.audit.answered(response);
    } catch (thrown) {
      const error = thrown instanceof StatusError ? thrown : unexpected(thrown, request, progress.id, parts.log);
      if (progress.audit) await progress.audit.failed(error);
      if (progress.action) parts.onFailure?.({ action: progress.action, passage: progress.passage, error });
      response = failure(error);
    }
    response.headers["audit-id"] = progress.id;
    response.headers["cache-control"] ??= "no-cache, private";
    if (progress.warnings.size > 0) response.headers.warning = warningHeaders(progress.warnings);
    return parts.metrics.count(request, progress.authorized, response, started);
  };
}

/** A client may choose the id, so that one request can be followed through several servers. */
function auditIdOf(request: HttpRequest): string {
  const chosen = header(request, "audit-id");
  return chosen && /^[ -~]{1,256}$/.test(chosen) ? chosen : randomUUID();
}

async function answer(parts: AppParts, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  const target = targetOf(arrived.method, arrived.url);
  const { action } = target;
  progress.action = action;
  progress.audit = parts.auditor?.(arrived, action, progress.id);
  const request = progress.audit?.request ?? arrived;
  const publicHandler = parts.paths.publicHandler(request, target.path);
  if (publicHandler) {
    await progress.audit?.passed({ user: { username: ANONYMOUS, groups: [UNAUTHENTICATED] } });
    progress.authorized = target;
    return publicHandler(request, target.query);
  }
  const caller = await passGate(parts, request, target, progress);
  progress.authorized = target;
  if (action.path !== undefined) return parts.paths.serve(request, action.path, target.query, caller);
  return serveResource(parts.resources, request, { ...target, action }, caller);
}

async function passGate(
  { gate, metrics }: AppParts,
  request: HttpRequest,
  target: Target,
  { audit, warnings, passage }: Progress,
): Promise<Caller> {
  let caller: Caller;
  try {
    caller = await enter(gate, request, target, (text) => warnings.add(text), audit?.annotate ?? NO_AUDIT, passage);
  } finally {
    metrics.countPassage(request, passage);
    if (audit) await audit.passed(passage);
  }
  if (audit?.hasWaited) await caller.confirm();
  return caller;
}

function failure(error: StatusError): HttpResponse {
  const response = jsonResponse(error.code, error.toStatus());
  if (error.details?.retryAfterSeconds) response.headers["retry-after"] = String(error.details.retryAfterSeconds);
  return response;
}

function unexpected(thrown: unknown, { method, url }: HttpRequest, auditID: string, log: Log): StatusError {
  const error = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
  log.error("a request failed", { method, path: url.split("?")[0], auditID, error });
  return internalError("the server could not carry out the request: see its log");
}
