// A test server, with the ways into it that the package does not export.
import { dirname } from "node:path";
import { admissionChain } from "../admission/chain.ts";
import type { AdmissionPlugin } from "../admission/plugin.ts";
import type { AccessModel } from "../analysis/shared/access-model.ts";
import { type Log, silentLog } from "../base/log.ts";
import { UsageError } from "../base/usage-error.ts";
import type { TestHooks } from "../server/api/test-hooks.ts";
import { DEFAULT_OPTIONS } from "../server/config/options.ts";
import { applyManifests } from "../server/setup/apply-manifests.ts";
import type { Engine } from "../server/setup/engine.ts";
import { type RunningServer, startServer } from "../server/setup/start.ts";
import { Activity, type Usage } from "./activity.ts";
import { credentialsFor } from "./credentials.ts";
import { userNamedBy } from "./identity.ts";
import { LastingKeys } from "./lasting-keys.ts";
import { sufficientRoles } from "./learn-roles.ts";
import { manifestsOf } from "./manifests.ts";
import { presentModel } from "./present-model.ts";
import { Refusals } from "./refusals.ts";
import { RunningClock } from "./running-clock.ts";
import type { TestServer, TestServerOptions } from "./types.ts";
import { webhookRouter } from "./webhook-routes.ts";

export interface Launched {
  readonly server: TestServer;
  readonly engine: Engine;
  /** The server's present state, behind authorizers that are not wrapped. It also works after the stop. */
  model(): AccessModel;
  usageOf(username: string): Usage;
}

interface Hooks extends Pick<TestHooks, "wrapAuthorizer"> {
  /** Called when the manifests are applied. Until then there is nothing on disk that a stop would have to remove. */
  readonly beforeFiles?: () => void;
}

interface Parts {
  readonly running: RunningServer;
  readonly engine: Engine;
  readonly clock: RunningClock;
  readonly keys: LastingKeys;
  readonly refusals: Refusals;
  readonly activity: Activity;
}

const SERVER_OPTIONS = { ...DEFAULT_OPTIONS, dataDir: undefined, securePort: 0 };
/** An error in the log is a fault of the server, of which the caller is only told to look there. */
const LOG: Log = { ...silentLog, error: (message, fields) => console.error(`kubevouch: ${message}`, fields) };
/** Node.js 20 has the symbol only in its main context. Compilers fall back on the registered one. */
const ASYNC_DISPOSE: typeof Symbol.asyncDispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");

export async function launch(
  options: TestServerOptions = {},
  { wrapAuthorizer, beforeFiles }: Hooks = {},
): Promise<Launched> {
  const { manifests: given, webhooks, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown) throw new UsageError(`a test server takes the options manifests and webhooks, not "${unknown}"`);
  const manifests = await manifestsOf(given);
  const clock = new RunningClock();
  const keys = new LastingKeys(clock);
  let engine!: Engine;
  const model = (): AccessModel => presentModel(engine.registry);
  const [refusals, activity] = [new Refusals(model), new Activity()];
  const observer: AdmissionPlugin = {
    validate(write) {
      if (engine) activity.noteWrite(write, engine.rbac);
    },
  };
  const probes: TestHooks = {
    wrapAuthorizer,
    wrapAdmission: (chain) => refusals.watching(admissionChain([observer, chain])),
    routeWebhook: webhookRouter(webhooks, (await keys.authority()).cert),
    onFailure: (failure) => refusals.note(failure),
    onDecision: (decision) => activity.noteDecision(decision),
  };
  const seed = async (started: Engine): Promise<void> => {
    engine = started;
    await applyManifests(engine, manifests);
    await engine.controllers.idle();
    beforeFiles?.();
  };
  try {
    const running = await startServer(SERVER_OPTIONS, { clock, log: LOG, seed, testHooks: probes, generated: keys });
    const server = testServer({ running, engine, clock, keys, refusals, activity });
    return { server, engine, model, usageOf: (username) => activity.usageOf(username) };
  } catch (thrown) {
    clock.stop();
    throw thrown;
  }
}

function testServer({ running, engine, clock, keys, refusals, activity }: Parts): TestServer {
  const { url, kubeconfig = "" } = running;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopping ??= running.stop().finally(() => clock.stop());
    return stopping;
  };
  const requireRunning = (): void => {
    if (stopping) throw new UsageError("this test server has been stopped");
  };
  return {
    url,
    ca: engine.keys.rootCa,
    kubeconfig,
    clock: {
      now: () => clock.now(),
      async advance(milliseconds) {
        requireRunning();
        clock.advance(milliseconds);
        await engine.controllers.idle();
      },
    },
    async credentials(identity, { lifetime } = {}) {
      requireRunning();
      return credentialsFor({ engine, keys, url, folder: dirname(kubeconfig) }, identity, lifetime);
    },
    webhookCertificate: () => keys.issueServing(["127.0.0.1", "localhost"]),
    refusals: (identity) => refusals.list(identity && userNamedBy(identity).username),
    smallestRoles(identity) {
      const { username } = userNamedBy(identity);
      const roles = sufficientRoles(activity.usageOf(username), presentModel(engine.registry), username);
      return roles as ReturnType<TestServer["smallestRoles"]>;
    },
    stop,
    [ASYNC_DISPOSE]: stop,
  };
}
