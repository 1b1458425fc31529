import type { Authenticator, TokenAuthenticator } from "../../authn/authenticator.ts";
import type { RevocationIndex } from "../../authn/revocation-index.ts";
import type { Authorizer } from "../../authz/authorizer.ts";
import type { EnsureAccount } from "../../controllers/namespace-defaults.ts";
import { SECOND } from "../../model/clock.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import type { Call, Registry } from "../../registry/call.ts";
import type { WatchHub } from "../../registry/watch/hub.ts";
import { createApp } from "../app.ts";
import { atMost } from "../at-most.ts";
import type { Auditor } from "../audit/request-audit.ts";
import { createHandlers } from "../create-handlers.ts";
import type { Foundation } from "../foundation.ts";
import type { App } from "../http.ts";
import { InFlight } from "../limits/in-flight.ts";
import { sparingLog } from "../limits/sparing-log.ts";
import { RequestMetrics } from "../metrics/requests.ts";
import { metricsRoute } from "../metrics/route.ts";
import { PathRoutes } from "../paths.ts";
import { addWebhooks } from "../webhooks/routes.ts";

interface Parts {
  readonly registry: Registry;
  readonly watches: WatchHub;
  readonly authenticator: Authenticator;
  readonly tokens: TokenAuthenticator;
  readonly authorizer: Required<Authorizer>;
  readonly revocations: RevocationIndex;
  readonly auditor: Auditor | undefined;
  readonly ensureAccount: EnsureAccount;
}

export interface Serving {
  readonly app: App;
  readonly paths: PathRoutes;
  /** From now on `/readyz` fails. Requests are still served. */
  announceShutdown(): void;
}

export function serving(foundation: Foundation, parts: Parts): Serving {
  const { options, store, clock, log, metrics, probes } = foundation;
  const { registry, watches, authenticator, authorizer, revocations, auditor, ensureAccount } = parts;
  const shutdown = new AbortController();
  const paths = pathsOf(foundation, registry, shutdown.signal);
  const handlers = createHandlers(foundation, registry, parts);
  addWebhooks(paths, { options, catalog: registry.catalog, handlers, revocations });
  const created = (call: Call, name: string): Promise<void> | undefined =>
    isNewNamespace(call) ? atMost(SECOND, clock, ensureAccount(name)) : undefined;
  const app = createApp({
    gate: { store, authenticator, authorizer, onDecision: probes?.onDecision },
    inFlight: new InFlight(options, clock),
    resources: { registry, watches, createHandlers: handlers, created },
    paths,
    metrics: new RequestMetrics(metrics, registry.catalog, paths),
    auditor,
    onFailure: probes?.onFailure,
    log: sparingLog(log, clock),
  });
  return { app, paths, announceShutdown: () => shutdown.abort() };
}

function pathsOf({ store, metrics }: Foundation, registry: Registry, shutdown: AbortSignal): PathRoutes {
  const checks = new Map([
    ["ping", (): void => {}],
    ["store", () => store.catchUp()],
  ]);
  const paths = new PathRoutes(registry.catalog, checks, new Map([["shutdown", () => shutdown.throwIfAborted()]]));
  paths.add("/metrics", metricsRoute(metrics, registry));
  return paths;
}

/** The request after a namespace's is often a pod's, which is refused until the default account exists. */
function isNewNamespace({ kind, dryRun }: Call): boolean {
  return kind.type.id === NAMESPACES && !dryRun;
}
