// The stages that every request passes, in order.
// Upstream: DefaultBuildHandlerChain in k8s.io/apiserver/pkg/server/config.go.
import type { Log } from "../../base/log.ts";
import type { App } from "../transport/http.ts";
import type { Auditor } from "./audit/request-audit.ts";
import type { AuthDeps } from "./caller.ts";
import { withAuditInit, withAuditRequestReceived, withAuditResponse } from "./filters/audit.ts";
import { withAuth, withAuthRefusal, withFailureHook, withPublicPaths, withReauthorization } from "./filters/auth.ts";
import { withMaxInFlight, withRequestInfo, withWatchLimit } from "./filters/flow-control.ts";
import { withErrorsAndHeaders, withMetrics } from "./filters/response.ts";
import type { InFlight } from "./flow-control/in-flight.ts";
import type { RequestMetrics } from "./metrics/requests.ts";
import { dispatch, type Routes } from "./resources.ts";
import type { TestHooks } from "./test-hooks.ts";

export interface HandlerChainDeps extends AuthDeps, Routes, Pick<TestHooks, "onFailure"> {
  readonly inFlight: InFlight;
  readonly metrics: RequestMetrics;
  readonly auditor: Auditor | undefined;
  readonly log: Log;
}

/** A request goes down this list, and its response or error comes back up. Each filter releases what it took. */
export function buildHandlerChain(deps: HandlerChainDeps): App {
  return new Chain<App>(deps, (handler) => handler)
    .use(withMetrics)
    .use(withErrorsAndHeaders)
    .use(withRequestInfo)
    .use(withAuditInit)
    .use(withPublicPaths)
    .use(withAuth)
    .use(withFailureHook)
    .use(withAuditRequestReceived)
    .use(withAuthRefusal)
    .use(withMaxInFlight)
    .use(withAuditResponse)
    .use(withReauthorization)
    .use(withWatchLimit)
    .endWith(dispatch(deps));
}

/** Nests filters from the outside in. The types keep a filter from standing before the one whose result it needs. */
class Chain<Handler> {
  readonly #deps: HandlerChainDeps;
  readonly endWith: (handler: Handler) => App;

  constructor(deps: HandlerChainDeps, endWith: (handler: Handler) => App) {
    this.#deps = deps;
    this.endWith = endWith;
  }

  use<Next>(filter: (next: Next, deps: HandlerChainDeps) => Handler): Chain<Next> {
    return new Chain<Next>(this.#deps, (next) => this.endWith(filter(next, this.#deps)));
  }
}
