import { NO_AUDIT } from "../model/annotate.ts";
import type { Action } from "../model/attributes.ts";
import type { StatusError } from "../model/status.ts";
import { ANONYMOUS, UNAUTHENTICATED } from "../model/users.ts";
import type { Caller } from "../registry/call.ts";
import type { Auditor, RequestAudit } from "./audit/request-audit.ts";
import { enter, type Gate, type Passage, senderOf } from "./gate.ts";
import { endOf, type HttpRequest, type HttpResponse } from "./http.ts";
import { type InFlight, roomFor } from "./limits/in-flight.ts";
import type { Places } from "./limits/places.ts";
import { anonymousSelectorRefusal, hasLargeSelector } from "./limits/selectors.ts";
import type { RequestMetrics } from "./metrics/requests.ts";
import type { PathRoutes } from "./paths.ts";
import { type Resources, serveResource } from "./resources.ts";
import { type Target, targetOf } from "./target.ts";

export interface Stages {
  readonly gate: Gate;
  readonly inFlight: InFlight;
  readonly resources: Resources;
  readonly paths: PathRoutes;
  readonly metrics: RequestMetrics;
  readonly auditor: Auditor | undefined;
}

/** What is known of a request so far. */
export interface Progress {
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

/** Fills in `progress` as it goes, so that the caller can finish a request that throws. */
export function answer(parts: Stages, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  return hasLargeSelector(arrived.url) ? answerLarge(parts, arrived, progress) : answerTo(parts, arrived, progress);
}

/** A large selector is parsed only for a known user, and counts against that user for as long as it is held. */
async function answerLarge(parts: Stages, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  const { method, url, line } = arrived;
  const user = (await senderOf(parts.gate, arrived, targetOf(method, url, false).path))?.username ?? ANONYMOUS;
  if (user === ANONYMOUS) return answerTo(parts, arrived, progress, anonymousSelectorRefusal());
  const release = parts.inFlight.holdSelectors(user, url.length);
  try {
    return await answerTo(parts, arrived, progress);
  } finally {
    if (line) line.whenClosed(release);
    else release();
  }
}

/** With a `refusal` the selectors are left unread, and it is the answer to whoever passes the gate. */
async function answerTo(
  parts: Stages,
  arrived: HttpRequest,
  progress: Progress,
  refusal?: StatusError,
): Promise<HttpResponse> {
  const target = targetOf(arrived.method, arrived.url, !refusal);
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
  if (refusal) throw refusal;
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
  { gate, metrics }: Stages,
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
