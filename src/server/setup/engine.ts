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
import { SYSTEM_NAMESPACES } from "../../model/types/core.ts";
import { AUTHENTICATED, MASTERS, SERVER_USERNAME } from "../../model/users.ts";
import { LocalClient } from "../../registry/local-client.ts";
import type { Registry } from "../../registry/request-context.ts";
import { WatchHub } from "../../registry/watch/hub.ts";
import { asksForAudit } from "../config/options.ts";
import { buildAuthentication } from "./authentication/chain.ts";
import { buildAuthorization } from "./authorization/chain.ts";
import { addControllers, addJoiningControllers } from "./controllers.ts";
import type { ServerKeys } from "./keys/server-keys.ts";
import { setUpLegacyTokens } from "./legacy-tokens.ts";
import { buildRegistry } from "./registry.ts";
import type { ServerDeps } from "./server-deps.ts";
import { buildServing, type Serving } from "./serving.ts";

export interface Engine extends Serving {
  readonly registry: Registry;
  readonly controllers: Controllers;
  readonly rbac: RbacIndex;
  readonly keys: ServerKeys;
  /** Writes as the server itself, which may do anything. */
  readonly self: LocalClient;
  readonly ensureAccount: EnsureServiceAccount;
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
  const { registry, crds, webhooks, policies, admitLast } = await buildRegistry(deps, {
    authorizer,
    rbac,
    revocations,
  });
  const self = new LocalClient(registry, {
    user: SERVER_USER,
    authorizer: alwaysAllow,
    fieldManager: SERVER_MANAGER,
    log,
  });
  const watches = new WatchHub(store, clock);

  const election = deps.etcd && (await import("./election.ts")).createElection(deps.etcd, deps);
  const controllers = new Controllers(registry, log, election);
  deps.onStop(() => controllers.stop());
  deps.onStop(() => webhooks.stop());
  const ensureAccount = addControllers(deps, { controllers, self, rbac, crds });
  addJoiningControllers(deps, controllers, authorizer);
  const legacy = setUpLegacyTokens(deps, { controllers, self });
  const { tokens, authenticator } = await buildAuthentication(deps, legacy, revocations);
  revocationExpiry(controllers.contextWith(self, "revocation-expiry"), revocations);
  if (!options.disableAdmissionPlugins.includes("NamespaceLifecycle"))
    admitLast(new NamespaceLeftovers(controllers.contextFor("namespace-controller")));

  await startStore(deps, self);
  if (election) await election.start();
  await startControllers(controllers, ensureAccount);

  const parts = { registry, watches, authenticator, tokens, authorizer, revocations, auditor, ensureAccount };
  const engine = { ...buildServing(deps, parts), registry, controllers, rbac, keys, self, ensureAccount };
  await prepare?.(engine);
  webhooks.start();
  policies.start();
  return engine;
}

/** Also creates the system namespaces and the default roles. */
async function startStore({ options, store, etcd, clock, log }: ServerDeps, self: LocalClient): Promise<void> {
  await store.start();
  // With etcd, another replica may write at any moment, so the store is never treated as new.
  const isNew = store.isEmpty && !etcd;
  await ensureSystemNamespaces(store, self);
  if (options.authorizationMode.includes("RBAC"))
    await (isNew ? storeFirstPolicy(store, clock, SERVER_MANAGER) : reconcileDefaultPolicy(store, self, log));
}

async function startControllers(controllers: Controllers, ensureAccount: EnsureServiceAccount): Promise<void> {
  controllers.start();
  // With replicas the work may never finish, and a leader with other flags does other work, so the wait is bounded.
  await (controllers.isReplicated ? withTimeout(systemClock, 2 * SECOND, controllers.done()) : controllers.idle());
  await Promise.all(SYSTEM_NAMESPACES.map(ensureAccount));
}
