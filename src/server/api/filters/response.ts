// What every response gets, however far its request came: metrics, common headers, and a Status in place of an error.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters (audit_init.go, cachecontrol.go, warning.go), and
// k8s.io/apiserver/pkg/server/filters/wrap.go.
import { randomUUID } from "node:crypto";
import type { Log } from "../../../base/log.ts";
import { messageOf } from "../../../base/usage-error.ts";
import type { RequestInfo } from "../../../model/request-info.ts";
import { internalError, StatusError } from "../../../model/status.ts";
import { type App, failureResponse, type HttpRequest, type HttpResponse, header } from "../../transport/http.ts";
import type { RequestMetrics } from "../metrics/requests.ts";
import type { Handler, ReceivedRequest } from "./handler.ts";

type MeteredHandler = (http: HttpRequest, onAuthorized: ReceivedRequest["onAuthorized"]) => Promise<HttpResponse>;

const MAX_LOGGED_PATH_LENGTH = 1024;
const MAX_TOTAL_WARNING_LENGTH = 4096;
const TRUNCATED_WARNING_LENGTH = 256;

/** Counts and times each request. An unauthorized one gets no resource labels. */
export function withMetrics(next: MeteredHandler, { metrics }: { metrics: RequestMetrics }): App {
  return async (http) => {
    const started = performance.now();
    let authorized: RequestInfo | undefined;
    const response = await next(http, (requestInfo) => {
      authorized = requestInfo;
    });
    return metrics.count(http, authorized, response, started);
  };
}

/** Turns whatever is thrown into a response, and gives every response its audit ID, warnings and `Cache-Control`. */
export function withErrorsAndHeaders(next: Handler<ReceivedRequest>, { log }: { log: Log }): MeteredHandler {
  return async (http, onAuthorized) => {
    const auditID = chooseAuditID(http);
    let warnings: Set<string> | undefined;
    const warn = (text: string): void => {
      warnings = (warnings ?? new Set<string>()).add(text);
    };
    let response: HttpResponse;
    try {
      response = await next({ http, auditID, warn, onAuthorized });
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) logUnexpected(log, http, auditID, thrown);
      response = failureResponse(toStatusError(thrown));
    }
    response.headers["audit-id"] = auditID;
    response.headers["cache-control"] ??= "no-cache, private";
    if (warnings) response.headers.warning = warningHeaders(warnings);
    return response;
  };
}

/** The text of an unexpected error may hold anything, so the client gets none of it. */
export function toStatusError(thrown: unknown): StatusError {
  if (thrown instanceof StatusError) return thrown;
  return internalError("the server could not carry out the request: see its log");
}

function logUnexpected(log: Log, { method, url }: HttpRequest, auditID: string, thrown: unknown): void {
  const error = (thrown instanceof Error && thrown.stack) || messageOf(thrown);
  log.error("a request failed", { method, path: url.slice(0, MAX_LOGGED_PATH_LENGTH).split("?")[0], auditID, error });
}

/** A client may choose the ID, so that one request can be followed through several servers. */
function chooseAuditID(http: HttpRequest): string {
  const chosen = header(http, "audit-id");
  return chosen && /^[ -~]{1,256}$/.test(chosen) ? chosen : randomUUID();
}

/** The `Warning` headers of one response, without repeats and bounded in size. */
export function warningHeaders(warnings: ReadonlySet<string>): string[] {
  const all = [...warnings];
  const tooLong = all.reduce((sum, text) => sum + text.length, 0) > MAX_TOTAL_WARNING_LENGTH;
  const headers: string[] = [];
  let left = MAX_TOTAL_WARNING_LENGTH;
  for (const text of tooLong ? all.map((each) => each.slice(0, TRUNCATED_WARNING_LENGTH)) : all) {
    if (left <= 0) break;
    left -= text.length;
    headers.push(`299 - "${escapeWarning(text)}"`);
  }
  return headers;
}

/** A warning may quote a user's text, which must neither end the header nor steer a terminal. */
function escapeWarning(text: string): string {
  const printable = text.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&");
  return Buffer.from(printable).toString("latin1");
}
