// Puts the stages together: a whole server but for its socket.
import { admissionChain } from "../admission/chain.ts";
import { alwaysAllow } from "../authz/always.ts";
import { RbacIndex } from "../authz/rbac/rbac-index.ts";
import { Controllers } from "../controllers/controllers.ts";
import { definitionStatus } from "../controllers/definitions.ts";
import { definitionCleanup } from "../controllers/definitions-cleanup.ts";
import { eventExpiry, withEventWriteTimes } from "../controllers/event-expiry.ts";
import { garbageCollector } from "../controllers/garbage-collector.ts";
import { defaultServiceAccounts, rootCaPublisher } from "../controllers/namespace-defaults.ts";
import { NamespaceLeftovers } from "../controllers/namespace-leftovers.ts";
import { namespaceRestoration } from "../controllers/namespace-restoration.ts";
import { namespaceTermination } from "../controllers/namespace-termination.ts";
import { ensureDefaultPolicy, ensureSystemNamespaces } from "../controllers/system-objects.ts";
import type { WorkQueue } from "../controllers/work-queue.ts";
import { type Clock, SECOND } from "../model/clock.ts";
import { NAMESPACES } from "../model/types/core.ts";
import { PODS } from "../model/types/pod.ts";
import { AUTHENTICATED, MASTERS } from "../model/users.ts";
import type { Call, Registry } from "../registry/call.ts";
import { Catalog } from "../registry/catalog.ts";
import { builtInRules } from "../registry/kinds/index.ts";
import { LocalClient } from "../registry/local-client.ts";
import { WatchHub } from "../registry/watch/hub.ts";
import { createApp } from "./app.ts";
import { createHandlers } from "./create-handlers.ts";
import type { App } from "./http.ts";
import { PathRoutes } from "./paths.ts";
import { admission, authorization, type Foundation, requestAuthentication, tokenAuthentication } from "./stages.ts";

export interface Engine {
  readonly app: App;
  readonly registry: Registry;
  readonly controllers: Controllers;
  /** Writes as the server itself, which may do anything. */
  readonly self: LocalClient;
}

const SERVER_USER = { username: "system:apiserver", groups: [MASTERS, AUTHENTICATED] };

/** Starts the store and the controllers, which the caller must stop. Resolves when the engine is ready. */
export async function startEngine(foundation: Foundation): Promise<Engine> {
  const { options, keys, store, clock, log } = foundation;
  const authorizer = authorization(foundation, new RbacIndex(store));
  const tokens = await tokenAuthentication(foundation);
  const catalog = new Catalog(withEventWriteTimes(builtInRules(store), clock), store);
  const registry = { catalog, store, clock, admission: admission(foundation, authorizer) };
  const self = new LocalClient(registry, {
    user: SERVER_USER,
    authorizer: alwaysAllow,
    fieldManager: "kube-apiserver",
    log,
  });
  const watches = new WatchHub(store, clock);
  store.indexBy(PODS, "spec.nodeName", ({ spec }) => spec?.nodeName ?? "");

  const controllers = new Controllers(registry, log);
  const accounts = defaultServiceAccounts(controllers.contextFor("service-account-controller"));
  rootCaPublisher(controllers.contextFor("root-ca-cert-publisher"), keys.rootCa);
  const collector = controllers.contextFor("generic-garbage-collector");
  garbageCollector(collector);
  if (options.eventTtl > 0) eventExpiry(collector, options.eventTtl);
  const namespaces = controllers.contextFor("namespace-controller");
  namespaceTermination(namespaces);
  namespaceRestoration(namespaces, self);
  if (!options.disableAdmissionPlugins.includes("NamespaceLifecycle")) {
    registry.admission = admissionChain([registry.admission, new NamespaceLeftovers(namespaces)]);
  }
  definitionStatus(controllers.contextWith(self, "definition-status"));
  definitionCleanup(controllers.contextWith(self, "definition-cleanup"));

  await store.start();
  await ensureSystemNamespaces(store, self);
  if (options.authorizationMode.includes("RBAC")) await ensureDefaultPolicy(store, self);
  controllers.start();
  await controllers.idle();

  const checks = new Map([
    ["ping", (): void => {}],
    ["store", () => store.catchUp()],
  ]);
  const app = createApp({
    gate: { store, authenticator: requestAuthentication(foundation, tokens), authorizer },
    resources: {
      registry,
      watches,
      createHandlers: createHandlers(foundation, registry, { authorizer, tokens }),
      created: (call) => (isNewNamespace(call) ? briefly(accounts, clock) : undefined),
    },
    paths: new PathRoutes(catalog, checks),
    log,
  });
  return { app, registry, controllers, self };
}

/** The request after a namespace's is often a pod's, which is refused until the default account exists. */
function isNewNamespace({ kind, dryRun }: Call): boolean {
  return kind.type.id === NAMESPACES && !dryRun;
}

function briefly(queue: WorkQueue, clock: Clock): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(SECOND, resolve);
    void queue.idle().then(cancel).then(resolve);
  });
}
