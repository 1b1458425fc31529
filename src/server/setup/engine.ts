// Builds and starts a whole server, except for its listening socket.

import { RevocationIndex } from "../../authn/revocation-index.ts";
import { alwaysAllow } from "../../authz/authorizer.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { withTimeout } from "../../base/async.ts";
import { SECOND, systemClock } from "../../base/clock.ts";
import { Controllers } from "../../controllers/controllers.ts";
import type { EnsureServiceAccount } from "../../controllers/namespace/defaults.ts";
import { ensureSystemNamespaces } from "../../controllers/namespace/defaults.ts";
import { NamespaceLeftovers } from "../../controllers/namespace/leftovers.ts";
import { reconcileDefaultPolicy } from "../../controllers/rbac/default-policy.ts";
import { storeFirstPolicy } from "../../controllers/rbac/first-policy.ts";
import { revocationExpiry } from "../../controllers/revocation-expiry.ts";
import type { PublishPort } from "../../controllers/service/kubernetes-service.ts";
import { ensureSystemPriorityClasses } from "../../controllers/system-priority-classes.ts";
import { SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import { AUTHENTICATED, MASTERS, SERVER_USERNAME } from "../../model/users.ts";
import { LocalClient } from "../../registry/local-client.ts";
import type { Registry } from "../../registry/request-context.ts";
import { WatchHub } from "../../registry/watch/hub.ts";
import { warnIfFull } from "../../store/store-full.ts";
import { asksForAudit, type ServerOptions } from "../config/options.ts";
import { buildAuthentication } from "./authentication/chain.ts";
import { buildAuthorization } from "./authorization/chain.ts";
import { addControllers, addJoiningControllers } from "./controllers.ts";
import type { ServerKeys } from "./keys/server-keys.ts";
import { setUpLegacyTokens } from "./legacy-tokens.ts";
import { buildRegistry } from "./registry.ts";
import type { ServerDeps } from "./server-deps.ts";
import { setUpServices } from "./services.ts";
import { buildServing, type Serving } from "./serving.ts";

export interface Engine extends Serving {
  readonly options: ServerOptions;
  readonly registry: Registry;
  readonly controllers: Controllers;
  readonly rbac: RbacIndex;
  readonly revocations: RevocationIndex;
  readonly keys: ServerKeys;
  /** Writes as the server itself, which may do anything. */
  readonly self: LocalClient;
  readonly ensureAccount: EnsureServiceAccount;
  readonly publishPort: PublishPort;
}

const SERVER_MANAGER = "kube-apiserver";
const SERVER_USER = { username: SERVER_USERNAME, groups: [MASTERS, AUTHENTICATED] };

/** Starts the store and the controllers. Resolves when the engine is ready. `prepare` is the last step of the start. */
export async function startEngine(baseDeps: ServerDeps, prepare?: (engine: Engine) => Promise<void>): Promise<Engine> {
  const rbac = new RbacIndex(baseDeps.store);
  const { authorizer: configured, modes } = await buildAuthorization(baseDeps, rbac);
  const authorizer = baseDeps.testHooks?.wrapAuthorizer?.(configured) ?? configured;
  const deps = { ...baseDeps, options: { ...baseDeps.options, authorizationMode: modes } };
  const { options, keys, store, clock, log } = deps;
  const auditor = asksForAudit(options) ? await (await import("./audit.ts")).startAudit(deps) : undefined;
  const revocations = new RevocationIndex(store);
  const { registry, crds, conversions, webhooks, policies, quotas, admitLast, allocateService } = await buildRegistry(
    deps,
    {
      authorizer,
      rbac,
      revocations,
    },
  );
  const identity = { user: SERVER_USER, authorizer: alwaysAllow, fieldManager: SERVER_MANAGER, log };
  const self = new LocalClient(registry, identity);
  const watches = new WatchHub(store, clock);

  const election = deps.etcd && (await import("./election.ts")).createElection(deps.etcd, deps);
  const controllers = new Controllers(registry, log, election);
  deps.onStop(() => controllers.stop());
  deps.onStop(() => webhooks.stop());
  deps.onStop(() => conversions.stop());
  const ensureAccount = addControllers(deps, { controllers, self, rbac, crds, quotas });
  addJoiningControllers(deps, { controllers, self }, authorizer, revocations.users);
  const legacy = setUpLegacyTokens(deps, { controllers, self, revoked: revocations.users });
  const { tokens, authenticator } = await buildAuthentication(deps, legacy, revocations);
  const publishPort = setUpServices(deps, { controllers, identity, registry, allocateService });
  revocationExpiry(controllers.contextWith(self, "revocation-expiry"), revocations);
  if (!options.disableAdmissionPlugins.includes("NamespaceLifecycle"))
    admitLast(new NamespaceLeftovers(controllers.contextFor("namespace-controller")));

  await startStore(deps, self);
  if (election) await election.start();
  await startControllers(controllers, ensureAccount);

  const parts = { registry, watches, authenticator, tokens, authorizer, revocations, auditor, ensureAccount };
  const engine = {
    ...buildServing(deps, parts),
    options,
    registry,
    controllers,
    rbac,
    revocations,
    keys,
    self,
    ensureAccount,
    publishPort,
  };
  await prepare?.(engine);
  webhooks.start();
  conversions.start();
  policies.start();
  return engine;
}

/** Also creates the system namespaces and PriorityClasses, and the default roles. */
async function startStore({ options, store, etcd, clock, log }: ServerDeps, self: LocalClient): Promise<void> {
  await store.start();
  // With etcd, another replica may write at any moment, so the store is never treated as new.
  const isNew = store.isEmpty && !etcd;
  await ensureSystemNamespaces(store, self).catch(warnIfFull(log, "a system namespace could not be restored"));
  await ensureSystemPriorityClasses(store, self).catch(warnIfFull(log, "a system PriorityClass could not be made"));
  if (options.authorizationMode.includes("RBAC"))
    await (isNew ? storeFirstPolicy(store, clock, SERVER_MANAGER) : reconcileDefaultPolicy(store, self, log));
}

async function startControllers(controllers: Controllers, ensureAccount: EnsureServiceAccount): Promise<void> {
  controllers.start();
  // With replicas the work may never finish, and a leader with other flags does other work, so the wait is bounded.
  await (controllers.isReplicated ? withTimeout(systemClock, 2 * SECOND, controllers.done()) : controllers.idle());
  await Promise.all(SYSTEM_NAMESPACES.map(ensureAccount));
}
