import type { Awaitable } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { Metrics } from "../../base/metrics.ts";
import { messageOf } from "../../base/usage-error.ts";
import { GeneratedKeys } from "../../pki/generated.ts";
import { Store } from "../../store/store.ts";
import { addIssuerDiscovery } from "../api/discovery/issuer-discovery.ts";
import type { TestHooks } from "../api/test-hooks.ts";
import { boundOf } from "../config/limits.ts";
import type { ServerOptions } from "../config/options.ts";
import { TOTALS } from "../transport/bounds.ts";
import { Listener } from "../transport/listener.ts";
import { writeAdminKubeconfig } from "./admin-kubeconfig.ts";
import { type Engine, startEngine } from "./engine.ts";
import { KeyUpkeep } from "./keys/key-upkeep.ts";
import { advertisedHost, loadKeys } from "./keys/server-keys.ts";
import type { ServerDeps } from "./server-deps.ts";
import { openStorage } from "./storage/storage.ts";

export interface Environment {
  readonly clock: Clock;
  readonly log: Log;
  /** Writes what the server is to have before its first request. */
  readonly seed?: (engine: Engine) => Promise<void>;
  readonly testHooks?: TestHooks;
  /** In place of those that the server would make for itself. */
  readonly generated?: GeneratedKeys;
}

export interface RunningServer {
  readonly url: string;
  /** The path of the administrator's kubeconfig, if there is one. */
  readonly kubeconfig: string | undefined;
  stop(): Promise<void>;
}

/** The port opens last, so a server that answers is ready. A start that fails holds on to nothing. */
export async function startServer(options: ServerOptions, surroundings: Environment): Promise<RunningServer> {
  const { clock, log, seed, testHooks: probes, generated } = surroundings;
  const undo: (() => Awaitable<void>)[] = [];
  const stop = (): Promise<void> => undoAll(undo.splice(0));
  try {
    const { encryptionProviderConfig: file } = options;
    const cipher = file === undefined ? undefined : (await import("../config/encryption.ts")).loadCipher(file);
    const { backend, etcd, stop: stopUpkeep } = await openStorage(options, clock, log);
    const store = new Store({ backend, cipher, clock, log });
    undo.push(() => store.close());
    if (stopUpkeep) undo.push(stopUpkeep);
    const shared = etcd && (await (await import("./keys/etcd-keys.ts")).openEtcdKeys({ etcd, cipher, log }, options));
    const keys = await loadKeys(options, generated ?? new GeneratedKeys(options.dataDir, clock, shared));
    const foundation: ServerDeps = {
      options,
      keys,
      store,
      etcd,
      clock,
      log,
      metrics: new Metrics(),
      testHooks: probes,
      onStop: (step) => void undo.push(step),
    };
    const upkeep = new KeyUpkeep(foundation);
    const engine = await startEngine(foundation, async (started) => {
      undo.push(() => upkeep.stop());
      await upkeep.start();
      await seed?.(started);
    });
    if (cipher) (await import("./storage/encryption.ts")).reportStaleObjects(foundation);

    const { bindAddress: host, securePort: port } = options;
    const totals = { ...TOTALS, connections: boundOf(options.maxConnections) };
    const listener = new Listener(engine.app, { host, port, certificates: keys, totals, clock, log });
    keys.onChange(logged(log, "the new certificates could not be served", () => listener.present(keys)));
    const url = urlOf(advertisedHost(options), await listener.listen());
    undo.push(() => listener.drain());
    addIssuerDiscovery(engine.paths, options, keys.tokenKeys, url, store);
    const kubeconfig = writeAdminKubeconfig(options.dataDir, url, keys);
    undo.push(kubeconfig.release);
    const rewrite = (): void => void writeAdminKubeconfig(options.dataDir, url, keys);
    if (options.dataDir !== undefined) keys.onChange(logged(log, "the kubeconfig could not be updated", rewrite));
    undo.push(() => {
      engine.announceShutdown();
      const delay = options.shutdownDelayDuration;
      return delay ? new Promise<void>((resolve) => clock.after(delay, resolve)) : undefined;
    });
    return { url, kubeconfig: kubeconfig.path, stop };
  } catch (thrown) {
    await stop();
    throw thrown;
  }
}

/** The last step runs first. One that fails does not keep the others from running, the store's close among them. */
async function undoAll(steps: (() => Awaitable<void>)[]): Promise<void> {
  const last = steps.pop();
  if (!last) return;
  try {
    await last();
  } finally {
    await undoAll(steps);
  }
}

function logged(log: Log, failure: string, task: () => void): () => void {
  return () => {
    try {
      task();
    } catch (thrown) {
      log.error(failure, { error: messageOf(thrown) });
    }
  };
}

function urlOf(host: string, port: number): string {
  return `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
