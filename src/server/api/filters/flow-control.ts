// The filters that bound what requests can hold: parsed selectors, seats and open watches.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters/requestinfo.go and
// k8s.io/apiserver/pkg/server/filters/maxinflight.go.
import { nextSlice } from "../../../base/time-slices.ts";
import { parseRequestInfo } from "../../../model/request-info.ts";
import { badRequest, type StatusError } from "../../../model/status.ts";
import { ANONYMOUS } from "../../../model/users.ts";
import { endOf, type HttpRequest, type HttpResponse, isStream } from "../../transport/http.ts";
import { type AuthDeps, identifySender, type RequestCaller } from "../caller.ts";
import type { InFlight } from "../flow-control/in-flight.ts";
import type { ApiRequest, AuthHandler, Handler, ReceivedRequest } from "./handler.ts";

interface Deps {
  readonly inFlight: InFlight;
}

/** A selector beyond any of these is large. */
const MAX_SELECTOR_LENGTH = 256 * 1024;
const MAX_SELECTOR_TERMS = 1000;
const MAX_KNOWN_USERS_VALUES = 100_000;
const MAX_SELECTOR_VALUES = 10_000;
const HEADER_BYTES_PER_QUEUE_SLOT = 64 * 1024;

/**
 * Parses the URL. Authorizers see selectors, so they are parsed before authentication. A large selector is parsed only
 * for a known user, and counts against that user's quota until the response is out.
 */
export function withRequestInfo(next: Handler, deps: Deps & AuthDeps): Handler<ReceivedRequest> {
  const serveLargeSelector = async (request: ReceivedRequest): Promise<HttpResponse> => {
    const { http } = request;
    const sender = await identifySender(deps, http, parseRequestInfo(http.method, http.url, false).path);
    if (!sender || sender.username === ANONYMOUS) return next(parseRequest(request, anonymousSelectorRefusal()));
    const release = deps.inFlight.holdSelectors(sender.username, http.url.length);
    try {
      // Several that arrive together are parsed in separate turns.
      await nextSlice(sender.username);
      return await next(parseRequest(request, hugeSelectorRefusal(http.url)));
    } finally {
      afterResponse(http, release);
    }
  };
  return (request) => (hasLargeSelector(request.http.url) ? serveLargeSelector(request) : next(parseRequest(request)));
}

/** Takes a seat, or queues for one. A list is produced as it is sent, so it keeps its seat until then. */
export function withMaxInFlight(next: AuthHandler<RequestCaller>, { inFlight }: Deps): AuthHandler<RequestCaller> {
  return async (request, caller) => {
    const { http } = request;
    const { quotaKey } = caller;
    const seats = inFlight.seatsFor(http, request.requestInfo.attributes, caller.user);
    if (!seats) return await next(request, caller);
    if (!seats.tryAcquire(quotaKey)) await seats.waitToAcquire(quotaKey, queueSlotsFor(http));
    let isList = false;
    try {
      const response = await next(request, caller);
      isList = isStream(response.body) && !endOf(response);
      return response;
    } finally {
      if (isList) afterResponse(http, () => seats.release(quotaKey));
      else seats.release(quotaKey);
    }
  };
}

/** A watch gives up its seat once it has started, and is counted here until it ends. */
export function withWatchLimit(next: AuthHandler<RequestCaller>, { inFlight }: Deps): AuthHandler<RequestCaller> {
  const serveWatch = async (request: ApiRequest, caller: RequestCaller): Promise<HttpResponse> => {
    const release = inFlight.openWatch(caller.quotaKey, caller.user);
    let ended: Promise<void> | undefined;
    try {
      const response = await next(request, caller);
      ended = endOf(response);
      return response;
    } finally {
      if (ended) void ended.then(release);
      else release();
    }
  };
  return (request, caller) => {
    const { verb, path } = request.requestInfo.attributes;
    return verb === "watch" && path === undefined ? serveWatch(request, caller) : next(request, caller);
  };
}

function parseRequest(
  { http, auditID, warn, onAuthorized }: ReceivedRequest,
  selectorRefusal?: StatusError,
): ApiRequest {
  const requestInfo = parseRequestInfo(http.method, http.url, !selectorRefusal);
  return { http, auditID, warn, onAuthorized, requestInfo, selectorRefusal, audit: undefined };
}

/** Runs `release` once the response is out or the client is gone. Without a socket that is now. */
function afterResponse(http: HttpRequest, release: () => void): void {
  if (http.connection) http.connection.whenClosed(release);
  else release();
}

/** A queued request keeps its URL and headers in memory, so a large one counts as several. */
function queueSlotsFor({ url, headers }: HttpRequest): number {
  let bytes = url.length;
  for (const [name, values] of headers) for (const value of values) bytes += name.length + value.length;
  return Math.ceil(bytes / HEADER_BYTES_PER_QUEUE_SLOT);
}

function hasLargeSelector(url: string): boolean {
  if (url.length < MAX_SELECTOR_TERMS) return false;
  const [labels, fields] = selectorsOf(url);
  return isLarge(labels, /\([^()]*\)/g) || isLarge(fields, /\\./gs);
}

function selectorsOf(url: string): [labels: string, fields: string] {
  const query = new URLSearchParams(url.slice(url.indexOf("?") + 1));
  return [query.get("labelSelector") ?? "", query.get("fieldSelector") ?? ""];
}

/** Parsing cannot be sliced, and more than this would hold up other requests for too long. */
function hugeSelectorRefusal(url: string): StatusError | undefined {
  if (!hasMorePartsThan(MAX_KNOWN_USERS_VALUES + 1, selectorsOf(url).join())) return undefined;
  return badRequest(`the selectors of a request can have ${MAX_KNOWN_USERS_VALUES} values at most`);
}

/** `withinTerm` finds the parts in which a comma does not end a term. */
function isLarge(selector: string, withinTerm: RegExp): boolean {
  if (selector.length > MAX_SELECTOR_LENGTH || hasMorePartsThan(MAX_SELECTOR_VALUES, selector)) return true;
  return hasMorePartsThan(MAX_SELECTOR_TERMS, selector.replace(withinTerm, ""));
}

function hasMorePartsThan(max: number, text: string): boolean {
  return text.split(",", max + 1).length > max;
}

function anonymousSelectorRefusal(): StatusError {
  const limits = `${MAX_SELECTOR_LENGTH} characters, ${MAX_SELECTOR_TERMS} terms and ${MAX_SELECTOR_VALUES} values`;
  return badRequest(`without credentials, a selector can have ${limits} at most`);
}
