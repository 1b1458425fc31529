// The filters that decide whether a request may be served, and that decide it again after a wait.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters (authentication.go, impersonation.go, authorization.go).
import { StatusError } from "../../../model/status.ts";
import { ANONYMOUS, UNAUTHENTICATED } from "../../../model/users.ts";
import { type HttpResponse, isStream } from "../../transport/http.ts";
import { type AuthDeps, type AuthOutcome, authenticateAndAuthorize, type RequestCaller } from "../caller.ts";
import type { RequestMetrics } from "../metrics/requests.ts";
import type { PathHandler, PathRoutes } from "../paths.ts";
import type { TestHooks } from "../test-hooks.ts";
import type { ApiRequest, AuthHandler, Handler } from "./handler.ts";
import { toStatusError } from "./response.ts";

/** Serves the paths that anybody may read, without looking at credentials. */
export function withPublicPaths(next: Handler, { paths }: { paths: PathRoutes }): Handler {
  return (request) => {
    const handler = paths.publicHandler(request.http, request.requestInfo.path);
    return handler ? servePublic(request, handler) : next(request);
  };
}

async function servePublic(request: ApiRequest, handler: PathHandler): Promise<HttpResponse> {
  const { http, requestInfo, audit } = request;
  await audit?.recordRequestReceived({ user: { username: ANONYMOUS, groups: [UNAUTHENTICATED] } });
  request.onAuthorized(requestInfo);
  const response = await handler(http, requestInfo.query);
  return audit ? audit.recordResponse(response) : response;
}

/** Authenticates, impersonates and authorizes. A refusal is passed on as a value, so that it can be audited first. */
export function withAuth(next: AuthHandler<AuthOutcome>, deps: AuthDeps & { metrics: RequestMetrics }): Handler {
  return async (request) => {
    const { http, requestInfo, warn, audit } = request;
    const auth = await authenticateAndAuthorize(deps, http, requestInfo, warn, audit?.annotate);
    http.connection?.identify(auth.user?.username ?? ANONYMOUS);
    deps.metrics.countAuthOutcome(http, auth);
    return await next(request, auth);
  };
}

/** Shows a test server each request that fails. It is in no other server's chain. */
export function withFailureHook(
  next: AuthHandler<AuthOutcome>,
  { onFailure }: Pick<TestHooks, "onFailure">,
): AuthHandler<AuthOutcome> {
  if (!onFailure) return next;
  return async (request, auth) => {
    try {
      return await next(request, auth);
    } catch (thrown) {
      const { attributes } = request.requestInfo;
      const refused = auth.refused ?? auth.caller?.refused;
      onFailure({ attributes, user: auth.impersonatedUser ?? auth.user, refused, error: toStatusError(thrown) });
      throw thrown;
    }
  };
}

/** Ends a request that `withAuth` refused. Only an authorized request has a caller to pass on. */
export function withAuthRefusal(next: AuthHandler<RequestCaller>): AuthHandler<AuthOutcome> {
  return (request, { caller, error }) => {
    if (!caller) throw error;
    if (request.selectorRefusal) throw request.selectorRefusal;
    request.onAuthorized(request.requestInfo);
    return next(request, caller);
  };
}

/**
 * Whatever was waited for before or inside the handler, nothing is served to a caller who has lost access meanwhile.
 * That includes errors: a 404, a 409 or a webhook's message tells what is stored.
 */
export function withReauthorization(next: AuthHandler<RequestCaller>): AuthHandler<RequestCaller> {
  return async (request, caller) => {
    await caller.reauthorizeIfStale();
    let response: HttpResponse;
    try {
      response = await next(request, caller);
    } catch (thrown) {
      if (thrown instanceof StatusError && !caller.isOwnError(thrown)) await caller.reauthorizeIfStale();
      throw thrown;
    }
    try {
      // A stored write is reported as stored, even if it removed its own author's access.
      if (!caller.hasCommitted) await caller.reauthorizeIfStale();
    } catch (thrown) {
      if (isStream(response.body)) response.body.cancel?.();
      throw thrown;
    }
    return response;
  };
}
