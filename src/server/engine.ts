// Puts the stages together: a whole server but for its socket.

import { admissionChain } from "../admission/chain.ts";
import { RevocationIndex } from "../authn/revocation-index.ts";
import { alwaysAllow } from "../authz/always.ts";
import { RbacIndex } from "../authz/rbac/rbac-index.ts";
import { Controllers } from "../controllers/controllers.ts";
import { restoreDefaultPolicy } from "../controllers/default-policy.ts";
import { withEventWriteTimes } from "../controllers/event-expiry.ts";
import { storeFirstPolicy } from "../controllers/first-policy.ts";
import type { EnsureAccount } from "../controllers/namespace-defaults.ts";
import { NamespaceLeftovers } from "../controllers/namespace-leftovers.ts";
import { revocationExpiry } from "../controllers/revocation-expiry.ts";
import { ensureSystemNamespaces } from "../controllers/system-namespaces.ts";
import { type Clock, SECOND, systemClock } from "../model/clock.ts";
import type { ResourceType } from "../model/kinds.ts";
import { NAMESPACES, SYSTEM_NAMESPACES } from "../model/types/core.ts";
import { PODS } from "../model/types/pod.ts";
import { AUTHENTICATED, MASTERS, SERVER_USERNAME } from "../model/users.ts";
import type { Call, Registry } from "../registry/call.ts";
import { Catalog } from "../registry/catalog.ts";
import { builtInRules } from "../registry/kinds/index.ts";
import { LocalClient } from "../registry/local-client.ts";
import { WatchHub } from "../registry/watch/hub.ts";
import { createApp } from "./app.ts";
import { asksForAudit } from "./audit/options.ts";
import { createHandlers } from "./create-handlers.ts";
import { addControllers, addJoiningControllers } from "./engine-controllers.ts";
import type { Foundation } from "./foundation.ts";
import type { App } from "./http.ts";
import { legacyTokens } from "./legacy-tokens.ts";
import { InFlight } from "./limits/in-flight.ts";
import { sparingLog } from "./limits/sparing-log.ts";
import { RequestMetrics } from "./metrics/requests.ts";
import { metricsRoute } from "./metrics/route.ts";
import { PathRoutes } from "./paths.ts";
import type { ServerKeys } from "./server-keys.ts";
import { admission } from "./stages/admission.ts";
import { authentication } from "./stages/authentication.ts";
import { authorization } from "./stages/authorization.ts";
import { addWebhooks } from "./webhooks/routes.ts";

export interface Engine {
  readonly app: App;
  readonly paths: PathRoutes;
  readonly registry: Registry;
  readonly controllers: Controllers;
  readonly rbac: RbacIndex;
  readonly keys: ServerKeys;
  /** Writes as the server itself, which may do anything. */
  readonly self: LocalClient;
  readonly ensureAccount: EnsureAccount;
  /** From now on `/readyz` fails. Requests are still served. */
  announceShutdown(): void;
}

const SERVER_MANAGER = "kube-apiserver";
const SERVER_USER = { username: SERVER_USERNAME, groups: [MASTERS, AUTHENTICATED] };

/** Starts the store and the controllers. Resolves when the engine is ready. `prepare` is the last step of the start. */
export async function startEngine(given: Foundation, prepare?: (engine: Engine) => Promise<void>): Promise<Engine> {
  const rbac = new RbacIndex(given.store);
  const { authorizer: configured, modes } = await authorization(given, rbac);
  const authorizer = given.probes?.wrapAuthorizer?.(configured) ?? configured;
  const foundation = { ...given, options: { ...given.options, authorizationMode: modes } };
  const { options, keys, store, clock, log, probes } = foundation;
  const auditor = asksForAudit(options) ? await (await import("./audit/start.ts")).startAudit(foundation) : undefined;
  const revocations = new RevocationIndex(store);
  const typeOf = (apiVersion: string, kind: string): ResourceType | undefined =>
    catalog.findVersion(apiVersion, kind)?.type;
  const catalog: Catalog = new Catalog(
    withEventWriteTimes(builtInRules({ store, rbac, revocations, gates: options.featureGates, clock, typeOf }), clock),
    store,
  );
  const { chain, webhooks, policies } = await admission(foundation, authorizer, catalog);
  const registry = {
    catalog,
    store,
    clock,
    admission: probes?.wrapAdmission?.(chain) ?? chain,
  };
  const self = new LocalClient(registry, {
    user: SERVER_USER,
    authorizer: alwaysAllow,
    fieldManager: SERVER_MANAGER,
    log,
  });
  const watches = new WatchHub(store, clock);
  store.indexBy(PODS, "spec.nodeName", ({ spec }) => spec?.nodeName ?? "");

  const election = foundation.etcd && (await import("./election.ts")).electionOn(foundation.etcd, foundation);
  const controllers = new Controllers(registry, log, election);
  foundation.onStop(() => controllers.stop());
  foundation.onStop(() => webhooks.stop());
  const ensureAccount = addControllers(foundation, { controllers, self, rbac });
  addJoiningControllers(foundation, controllers, authorizer);
  const legacy = legacyTokens(foundation, { controllers, self });
  const { tokens, authenticator } = await authentication(foundation, legacy, revocations);
  revocationExpiry(controllers.contextWith(self, "revocation-expiry"), revocations);
  if (!options.disableAdmissionPlugins.includes("NamespaceLifecycle")) {
    const leftovers = new NamespaceLeftovers(controllers.contextFor("namespace-controller"));
    registry.admission = admissionChain([registry.admission, leftovers]);
  }

  await store.start();
  // Beside other replicas, no store is known to stay empty.
  const isNew = store.isEmpty && !election;
  await ensureSystemNamespaces(store, self);
  if (options.authorizationMode.includes("RBAC"))
    await (isNew ? storeFirstPolicy(store, clock, SERVER_MANAGER) : restoreDefaultPolicy(store, self, log));
  if (election) await election.start();
  controllers.start();
  // Beside other replicas the work may never end, and a holder with other flags does other work.
  await (controllers.isReplicated ? atMost(2 * SECOND, systemClock, controllers.done()) : controllers.idle());
  await Promise.all(SYSTEM_NAMESPACES.map(ensureAccount));

  const checks = new Map([
    ["ping", (): void => {}],
    ["store", () => store.catchUp()],
  ]);
  const shutdown = new AbortController();
  const paths = new PathRoutes(catalog, checks, new Map([["shutdown", () => shutdown.signal.throwIfAborted()]]));
  paths.add("/metrics", metricsRoute(foundation.metrics, registry));
  const handlers = createHandlers(foundation, registry, { authorizer, tokens });
  addWebhooks(paths, { options, catalog, handlers, revocations });
  const app = createApp({
    gate: { store, authenticator, authorizer, onDecision: probes?.onDecision },
    inFlight: new InFlight(options, clock),
    resources: {
      registry,
      watches,
      createHandlers: handlers,
      created: (call, name) => (isNewNamespace(call) ? atMost(SECOND, clock, ensureAccount(name)) : undefined),
    },
    paths,
    metrics: new RequestMetrics(foundation.metrics, catalog, paths),
    auditor,
    onFailure: probes?.onFailure,
    log: sparingLog(log, clock),
  });
  const announceShutdown = (): void => shutdown.abort();
  const engine = { app, paths, registry, controllers, rbac, keys, self, ensureAccount, announceShutdown };
  await prepare?.(engine);
  webhooks.start();
  policies.start();
  return engine;
}

/** The request after a namespace's is often a pod's, which is refused until the default account exists. */
function isNewNamespace({ kind, dryRun }: Call): boolean {
  return kind.type.id === NAMESPACES && !dryRun;
}

function atMost(milliseconds: number, clock: Clock, work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(milliseconds, resolve);
    void work.then(cancel).then(resolve);
  });
}
