// What every request gets, however far it comes: an id, an answer for its failure, common headers and its counts.
import { randomUUID } from "node:crypto";
import type { Log } from "../../base/log.ts";
import { messageOf } from "../../base/usage-error.ts";
import { internalError, StatusError } from "../../model/status.ts";
import { ANONYMOUS } from "../../model/users.ts";
import {
  type App,
  endOf,
  failureResponse,
  type HttpRequest,
  type HttpResponse,
  header,
  isStream,
} from "../transport/http.ts";
import { answer, type Progress, type Stages } from "./answer.ts";
import type { Seats } from "./flow-control/seats.ts";
import type { TestHooks } from "./test-hooks.ts";
import { warningHeaders } from "./warnings.ts";

export interface AppParts extends Stages {
  readonly onFailure?: TestHooks["onFailure"];
  readonly log: Log;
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
function leave(places: Seats, holder: string, { line }: HttpRequest, response: HttpResponse): void {
  const isList = isStream(response.body) && !endOf(response);
  if (isList && line) line.whenClosed(() => places.giveBack(holder));
  else places.giveBack(holder);
}

/** A client may choose the id, so that one request can be followed through several servers. */
function auditIdOf(request: HttpRequest): string {
  const chosen = header(request, "audit-id");
  return chosen && /^[ -~]{1,256}$/.test(chosen) ? chosen : randomUUID();
}

function unexpected(thrown: unknown, { method, url }: HttpRequest, auditID: string, log: Log): StatusError {
  const error = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
  log.error("a request failed", { method, path: url.slice(0, LONGEST_LOGGED_PATH).split("?")[0], auditID, error });
  return internalError("the server could not carry out the request: see its log");
}
