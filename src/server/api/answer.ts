import { NO_AUDIT } from "../../model/annotate.ts";
import type { Attributes } from "../../model/attributes.ts";
import { parseRequestInfo, type RequestInfo } from "../../model/request-info.ts";
import type { StatusError } from "../../model/status.ts";
import { ANONYMOUS, UNAUTHENTICATED } from "../../model/users.ts";
import type { Caller } from "../../registry/request-context.ts";
import { endOf, type HttpRequest, type HttpResponse } from "../transport/http.ts";
import type { Auditor, RequestAudit } from "./audit/request-audit.ts";
import { type InFlight, roomFor } from "./flow-control/in-flight.ts";
import type { Seats } from "./flow-control/seats.ts";
import { anonymousSelectorRefusal, hasLargeSelector } from "./flow-control/selectors.ts";
import { type AuthOutcome, authenticateAndAuthorize, type Gate, senderOf } from "./gate.ts";
import type { RequestMetrics } from "./metrics/requests.ts";
import type { PathRoutes } from "./paths.ts";
import { type Resources, serveResource } from "./resources.ts";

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
  readonly passage: AuthOutcome;
  action?: Attributes;
  audit?: RequestAudit;
  authorized?: RequestInfo;
  /** Whom the limits count it against: who authenticated, so that impersonation gains nothing. */
  holder: string;
  /** Set while the request has one of these. */
  places: Seats | undefined;
}

/** Fills in `progress` as it goes, so that the caller can finish a request that throws. */
export function answer(parts: Stages, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  return hasLargeSelector(arrived.url) ? answerLarge(parts, arrived, progress) : answerTo(parts, arrived, progress);
}

/** A large selector is parsed only for a known user, and counts against that user for as long as it is held. */
async function answerLarge(parts: Stages, arrived: HttpRequest, progress: Progress): Promise<HttpResponse> {
  const { method, url, line } = arrived;
  const user = (await senderOf(parts.gate, arrived, parseRequestInfo(method, url, false).path))?.username ?? ANONYMOUS;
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
  const target = parseRequestInfo(arrived.method, arrived.url, !refusal);
  const { attributes: action } = target;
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
  if (action.verb !== "watch")
    return serveResource(parts.resources, request, { ...target, attributes: action }, caller);
  const close = parts.inFlight.openWatch(progress.holder, caller.user);
  return untilItEnds(close, () => serveResource(parts.resources, request, { ...target, attributes: action }, caller));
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
  target: RequestInfo,
  progress: Progress,
): Promise<Caller> {
  const { audit, warnings, passage } = progress;
  let caller: Caller;
  try {
    caller = await authenticateAndAuthorize(
      gate,
      request,
      target,
      (text) => warnings.add(text),
      audit?.annotate ?? NO_AUDIT,
      passage,
    );
  } finally {
    progress.holder = passage.user?.username ?? ANONYMOUS;
    request.line?.identify(progress.holder);
    metrics.countPassage(request, passage);
    if (audit) await audit.passed(passage);
  }
  if (audit?.hasWaited) await caller.confirm();
  return caller;
}
