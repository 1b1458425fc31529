// Builds the handler chain and the routes behind it.
import type { Authenticator, TokenAuthenticator } from "../../authn/authenticator.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import { withTimeout } from "../../base/async.ts";
import { SECOND } from "../../base/clock.ts";
import { rateLimitedLog } from "../../base/log.ts";
import type { EnsureServiceAccount } from "../../controllers/namespace/defaults.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import type { Registry, RequestContext } from "../../registry/request-context.ts";
import type { WatchHub } from "../../registry/watch/hub.ts";
import type { Auditor } from "../api/audit/request-audit.ts";
import { InFlight } from "../api/flow-control/in-flight.ts";
import { buildHandlerChain } from "../api/handler-chain.ts";
import { RequestMetrics } from "../api/metrics/requests.ts";
import { metricsRoute } from "../api/metrics/route.ts";
import { PathRoutes } from "../api/paths.ts";
import { addWebhooks } from "../api/webhooks/routes.ts";
import type { App } from "../transport/http.ts";
import { createHandlers } from "./create-handlers.ts";
import type { ServerDeps } from "./server-deps.ts";

interface Parts {
  readonly registry: Registry;
  readonly watches: WatchHub;
  readonly authenticator: Authenticator;
  readonly tokens: TokenAuthenticator;
  readonly authorizer: Required<Authorizer>;
  readonly revocations: RevocationIndex;
  readonly auditor: Auditor | undefined;
  readonly ensureAccount: EnsureServiceAccount;
}

export interface Serving {
  readonly app: App;
  readonly paths: PathRoutes;
  /** From now on `/readyz` fails. Requests are still served. */
  announceShutdown(): void;
}

export function buildServing(deps: ServerDeps, parts: Parts): Serving {
  const { options, store, clock, log, metrics, testHooks } = deps;
  const { registry, watches, authenticator, authorizer, revocations, auditor, ensureAccount } = parts;
  const shutdown = new AbortController();
  const paths = buildPathRoutes(deps, registry, shutdown.signal);
  const handlers = createHandlers(deps, registry, parts);
  addWebhooks(paths, { options, catalog: registry.catalog, handlers, revocations });
  const created = (ctx: RequestContext, name: string): Promise<void> | undefined =>
    isNewNamespace(ctx) ? withTimeout(clock, SECOND, ensureAccount(name)) : undefined;
  const requestMetrics = new RequestMetrics(metrics, registry.catalog, paths);
  store.follow(CRDS, () => requestMetrics.dropUnserved());
  const app = buildHandlerChain({
    store,
    clock,
    authenticator,
    authorizer,
    inFlight: new InFlight(options, clock),
    resources: { registry, watches, createHandlers: handlers, created },
    paths,
    metrics: requestMetrics,
    auditor,
    onDecision: testHooks?.onDecision,
    onFailure: testHooks?.onFailure,
    log: rateLimitedLog(log, clock),
  });
  return { app, paths, announceShutdown: () => shutdown.abort() };
}

function buildPathRoutes({ store, metrics }: ServerDeps, registry: Registry, shutdown: AbortSignal): PathRoutes {
  const checks = new Map([
    ["ping", (): void => {}],
    ["store", () => store.catchUp()],
  ]);
  const paths = new PathRoutes(registry.catalog, checks, new Map([["shutdown", () => shutdown.throwIfAborted()]]));
  paths.add("/metrics", metricsRoute(metrics, registry));
  return paths;
}

/** A namespace's create is often followed by a pod's, which is refused until the default ServiceAccount exists. */
function isNewNamespace({ kind, dryRun }: RequestContext): boolean {
  return kind.type.id === NAMESPACES && !dryRun;
}
