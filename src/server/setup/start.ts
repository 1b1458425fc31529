// Starts a server: storage, keys, the engine and then the listener. Stopping undoes these in reverse.
// Upstream: k8s.io/kubernetes/cmd/kube-apiserver/app/server.go.
import type { Awaitable } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { Metrics } from "../../base/metrics.ts";
import { messageOf } from "../../base/usage-error.ts";
import { GeneratedKeys } from "../../pki/generated.ts";
import { Store } from "../../store/store.ts";
import { addIssuerDiscovery } from "../api/discovery/issuer-discovery.ts";
import type { TestHooks } from "../api/test-hooks.ts";
import { limitOrInfinity } from "../config/limits.ts";
import type { ServerOptions } from "../config/options.ts";
import { DEFAULT_LISTENER_LIMITS } from "../transport/limits.ts";
import { Listener } from "../transport/listener.ts";
import { writeAdminKubeconfig } from "./admin-kubeconfig.ts";
import { type Engine, startEngine } from "./engine.ts";
import { KeyUpkeep } from "./keys/key-upkeep.ts";
import { advertisedHost, loadKeys } from "./keys/server-keys.ts";
import { withRequestLog } from "./request-log.ts";
import type { ServerDeps } from "./server-deps.ts";
import { openStorage } from "./storage/storage.ts";

export interface Environment {
  readonly clock: Clock;
  readonly log: Log;
  /** Writes what the server is to have before its first request. */
  readonly seed?: (engine: Engine) => Promise<void>;
  readonly testHooks?: TestHooks;
  /** Replaces the keys that the server would generate for itself. */
  readonly generated?: GeneratedKeys;
}

export interface RunningServer {
  readonly url: string;
  /** The path of the administrator's kubeconfig, if there is one. */
  readonly kubeconfig: string | undefined;
  stop(): Promise<void>;
}

/** The port opens last, so a server that answers is ready. A failed start releases all that it had acquired. */
export async function startServer(options: ServerOptions, environment: Environment): Promise<RunningServer> {
  const { clock, log, seed, testHooks, generated } = environment;
  const stopSteps: (() => Awaitable<void>)[] = [];
  const stop = (): Promise<void> => runStopSteps(stopSteps.splice(0));
  try {
    const { encryptionProviderConfig: file } = options;
    const cipher = file === undefined ? undefined : (await import("../config/encryption.ts")).loadCipher(file);
    const { backend, etcd, stop: stopUpkeep } = await openStorage(options, clock, log);
    const store = new Store({ backend, cipher, clock, log });
    stopSteps.push(() => store.close());
    if (stopUpkeep) stopSteps.push(stopUpkeep);
    const shared = etcd && (await (await import("./keys/etcd-keys.ts")).openEtcdKeys({ etcd, cipher, log }, options));
    const keys = await loadKeys(options, generated ?? new GeneratedKeys(options.dataDir, clock, shared));
    const deps: ServerDeps = {
      options,
      keys,
      store,
      etcd,
      clock,
      log,
      metrics: new Metrics(),
      testHooks,
      onStop: (step) => void stopSteps.push(step),
    };
    const upkeep = new KeyUpkeep(deps);
    const engine = await startEngine(deps, async (started) => {
      stopSteps.push(() => upkeep.stop());
      await upkeep.start();
      await seed?.(started);
    });
    if (cipher) (await import("./storage/encryption.ts")).reportStaleObjects(deps);

    const { bindAddress: host, securePort: port } = options;
    const totals = { ...DEFAULT_LISTENER_LIMITS, connections: limitOrInfinity(options.maxConnections) };
    const served = testHooks?.wrapApp?.(engine.app) ?? engine.app;
    const app = (options.v ?? 0) >= 3 ? withRequestLog(served, log, clock) : served;
    const listener = new Listener(app, { host, port, certificates: keys, totals, clock, log });
    keys.onChange(logFailure(log, "the new certificates could not be served", () => listener.setCertificates(keys)));
    const chosenPort = await listener.listen();
    const url = formatUrl(advertisedHost(options), chosenPort);
    stopSteps.push(() => listener.drain());
    addIssuerDiscovery(engine.paths, options, keys.tokenKeys, url, store);
    const kubeconfig = writeAdminKubeconfig(options.dataDir, url, keys);
    stopSteps.push(kubeconfig.release);
    const rewrite = (): void => void writeAdminKubeconfig(options.dataDir, url, keys);
    if (options.dataDir !== undefined) keys.onChange(logFailure(log, "the kubeconfig could not be updated", rewrite));
    stopSteps.push(() => {
      engine.announceShutdown();
      const delay = options.shutdownDelayDuration;
      return delay ? new Promise<void>((resolve) => clock.after(delay, resolve)) : undefined;
    });
    await engine.publishPort(chosenPort);
    return { url, kubeconfig: kubeconfig.path, stop };
  } catch (thrown) {
    await stop();
    throw thrown;
  }
}

/** The last step runs first. One that fails does not keep the others from running, the store's close among them. */
async function runStopSteps(steps: (() => Awaitable<void>)[]): Promise<void> {
  const last = steps.pop();
  if (!last) return;
  try {
    await last();
  } finally {
    await runStopSteps(steps);
  }
}

function logFailure(log: Log, failure: string, task: () => void): () => void {
  return () => {
    try {
      task();
    } catch (thrown) {
      log.error(failure, { error: messageOf(thrown) });
    }
  };
}

function formatUrl(host: string, port: number): string {
  return `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
