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
import { type App, endOf, failureResponse, type HttpRequest, type HttpResponse, header } from "./http.ts";
import { type InFlight, roomFor } from "./limits/in-flight.ts";
import type { Places } from "./limits/places.ts";
import { checkSelectors } from "./limits/selectors.ts";
import type { RequestMetrics } from "./metrics/requests.ts";
import type { PathRoutes } from "./paths.ts";
import type { Probes } from "./probes.ts";
import { type Resources, serveResource } from "./resources.ts";
import { type Target, targetOf } from "./target.ts";
import { warningHeaders } from "./warnings.ts";

export interface AppParts {
  readonly gate: Gate;
  readonly inFlight: InFlight;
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
  /** Whom the limits count it against: who authenticated, so that impersonation gains nothing. */
  holder: string;
  /** Set while the request has one of these. */
  places: Places | undefined;
}

const LONGEST_LOGGED_PATH = 1024;

export function createApp(parts: AppParts): App {
  return async (request) => {
    const started = performance.now();
    const progress: Progress = {
      id: auditIdOf(request),
      warnings: new Set(),
      passage: {},
      holder: ANONYMOUS,
      places: undefined,
    };
    let response: HttpResponse;
    try {
      response = await answer(parts, request, progress);
      if (progress.audit) response = await progress.audit.answered(response);
    } catch (thrown) {
      const error = thrown instanceof StatusError ? thrown : unexpected(thrown, request, progress.id, parts.log);
      if (progress.audit) await progress.audit.failed(error);
      if (progress.action) parts.onFailure?.({ action: progress.action, passage: progress.passage, error });
      response = failureResponse(error);
    }
    if (progress.places) leave(progress.places, progress.holder, request, response);
    response.headers["audit-id"] = progress.id;
    response.headers["cache-control"] ??= "no-cache, private";
    if (progress.warnings.size > 0) response.headers.warning = warningHeaders(progress.warnings);
    return parts.metrics.count(request, progress.authorized, response, started);
  };
}

/** A list is made as it is sent, so it keeps its place until then. */
function leave(places: Places, holder: string, { line }: HttpRequest, response: HttpResponse): void {
  const isList = typeof response.body !== "string" && !(response.body instanceof Uint8Array) && !endOf(response);
  if (isList && line) line.whenClosed(() => places.giveBack(holder));
  else places.giveBack(holder);
}

/** A client may choose the id, so that one request can be followed through several servers. */
function auditIdOf(request: HttpRequest): string {
  const chosen = header(request, "audit-id");
  return chosen && /^[ -~]{1,256}$/.test(chosen) ? chosen : randomUUID();
}

async function answer(parts: AppParts, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  checkSelectors(arrived.url);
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
  const places = parts.inFlight.placesFor(request, action, caller.user);
  const waits = places && !places.take(progress.holder);
  if (waits) await places.wait(progress.holder, roomFor(request));
  progress.places = places;
  if (waits) await caller.confirm();
  if (action.path !== undefined) return parts.paths.serve(request, action.path, target.query, caller);
  if (action.verb !== "watch") return serveResource(parts.resources, request, { ...target, action }, caller);
  const close = parts.inFlight.openWatch(progress.holder, caller.user);
  return untilItEnds(close, () => serveResource(parts.resources, request, { ...target, action }, caller));
}

async function untilItEnds(close: () => void, watch: () => Promise<HttpResponse>): Promise<HttpResponse> {
  let end: Promise<void> | undefined;
  try {
    const response = await watch();
    end = endOf(response);
    return response;
  } finally {
    if (end) void end.then(close);
    else close();
  }
}

async function passGate(
  { gate, metrics }: AppParts,
  request: HttpRequest,
  target: Target,
  progress: Progress,
): Promise<Caller> {
  const { audit, warnings, passage } = progress;
  let caller: Caller;
  try {
    caller = await enter(gate, request, target, (text) => warnings.add(text), audit?.annotate ?? NO_AUDIT, passage);
  } finally {
    progress.holder = passage.user?.username ?? ANONYMOUS;
    request.line?.identify(progress.holder);
    metrics.countPassage(request, passage);
    if (audit) await audit.passed(passage);
  }
  if (audit?.hasWaited) await caller.confirm();
  return caller;
}

function unexpected(thrown: unknown, { method, url }: HttpRequest, auditID: string, log: Log): StatusError {
  const error = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
  log.error("a request failed", { method, path: url.slice(0, LONGEST_LOGGED_PATH).split("?")[0], auditID, error });
  return internalError("the server could not carry out the request: see its log");
}
