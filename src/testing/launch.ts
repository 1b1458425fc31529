// Starts a test server. `kubevouch run` also gets its engine and activity, which the package does not export.
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import type { AccessModel } from "../analysis/shared/access-model.ts";
import { type Log, silentLog } from "../base/log.ts";
import { UsageError } from "../base/usage-error.ts";
import type { TestHooks } from "../server/api/test-hooks.ts";
import { validateControllers } from "../server/config/controllers.ts";
import { DEFAULT_OPTIONS } from "../server/config/options.ts";
import { applyManifests } from "../server/setup/apply-manifests.ts";
import type { Engine } from "../server/setup/engine.ts";
import { type RunningServer, startServer } from "../server/setup/start.ts";
import { extractObjectsFromValue, type Manifest } from "../sources/manifests/objects.ts";
import { currentAccessModel } from "./access-model.ts";
import { Activity, type Usage } from "./activity.ts";
import { credentialsFor } from "./credentials.ts";
import { parseIdentity } from "./identity.ts";
import { sufficientRoles } from "./learn-roles.ts";
import { LongLivedKeys } from "./long-lived-keys.ts";
import { observingHooks } from "./observe.ts";
import { Refusals } from "./refusals.ts";
import { RunningClock } from "./running-clock.ts";
import type { TestServer, TestServerOptions } from "./types.ts";
import { webhookRouter } from "./webhook-routes.ts";

export interface Launched {
  readonly server: TestServer;
  readonly engine: Engine;
  readonly manifests: readonly Manifest[];
  /** The server's present state, behind authorizers that are not wrapped. It also works after the stop. */
  model(): AccessModel;
  usageOf(username: string): Usage;
}

interface Hooks extends Pick<TestHooks, "wrapAuthorizer"> {
  /** Called when the manifests are applied. Until then there is nothing on disk that a stop would have to remove. */
  readonly beforeFiles?: () => void;
  readonly enableAdmissionPlugins?: readonly string[];
}

interface Parts {
  readonly running: RunningServer;
  readonly engine: Engine;
  readonly clock: RunningClock;
  readonly keys: LongLivedKeys;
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
  { wrapAuthorizer, beforeFiles, enableAdmissionPlugins = [] }: Hooks = {},
): Promise<Launched> {
  const { manifests: given, webhooks, controllers = DEFAULT_OPTIONS.controllers, ...rest } = options;
  const [unknown] = Object.keys(rest);
  if (unknown)
    throw new UsageError(`a test server takes the options manifests, webhooks and controllers, not "${unknown}"`);
  if (!Array.isArray(controllers) || controllers.some((item) => typeof item !== "string"))
    throw new UsageError('controllers is a list, such as ["*", "-namespace"], or [] for none');
  validateControllers(controllers, "controllers");
  const manifests = await loadManifests(given);
  const clock = new RunningClock();
  const keys = new LongLivedKeys(clock);
  let engine!: Engine;
  const model = (): AccessModel => currentAccessModel(engine.registry);
  const [refusals, activity] = [new Refusals(model), new Activity()];
  const testHooks: TestHooks = {
    ...observingHooks(() => engine, refusals, activity),
    wrapAuthorizer,
    routeWebhook: webhookRouter(webhooks, (await keys.authority()).cert),
  };
  const seed = async (started: Engine): Promise<void> => {
    engine = started;
    await applyManifests(engine, manifests);
    await engine.controllers.idle();
    beforeFiles?.();
  };
  try {
    const running = await startServer(
      { ...SERVER_OPTIONS, controllers, enableAdmissionPlugins },
      { clock, log: LOG, seed, testHooks, generated: keys },
    );
    const server = testServer({ running, engine, clock, keys, refusals, activity });
    return { server, engine, manifests, model, usageOf: (username) => activity.usageOf(username) };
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
    refusals: (identity) => refusals.list(identity && parseIdentity(identity).username),
    smallestRoles(identity) {
      const { username } = parseIdentity(identity);
      const roles = sufficientRoles(activity.usageOf(username), currentAccessModel(engine.registry), username);
      return roles as ReturnType<TestServer["smallestRoles"]>;
    },
    stop,
    [ASYNC_DISPOSE]: stop,
  };
}

/** An error names an object by its place in the list, as `manifests:1` for the first. */
async function loadManifests(given: TestServerOptions["manifests"] = []): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const [index, entry] of [given].flat().entries()) {
    const path = entry instanceof URL ? fileURLToPath(entry) : entry;
    if (typeof path === "string")
      found.push(await (await import("../sources/manifests/manifests.ts")).readManifests([path]));
    else found.push(extractObjectsFromValue(entry, "manifests", index + 1));
  }
  return found.flat();
}
