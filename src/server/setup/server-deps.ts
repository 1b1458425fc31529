// The dependencies that every step of the server's setup receives.
import type { Awaitable } from "../../base/async.ts";
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import type { Metrics } from "../../base/metrics.ts";
import type { EtcdMirror } from "../../store/etcd/mirror.ts";
import type { Store } from "../../store/store.ts";
import type { TestHooks } from "../api/test-hooks.ts";
import type { ServerOptions } from "../config/options.ts";
import type { ServerKeys } from "./keys/server-keys.ts";

/** The store has not started yet during setup, so an index that is added then sees every object. */
export interface ServerDeps {
  readonly options: ServerOptions;
  readonly keys: ServerKeys;
  readonly store: Store;
  /** Present on a replica. */
  readonly etcd?: EtcdMirror;
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly testHooks?: TestHooks;
  /** Registers a shutdown step. Steps run in the reverse order of their registration. */
  onStop(step: () => Awaitable<void>): void;
}
