import type { Clock } from "../model/clock.ts";
import type { Log } from "../model/log.ts";
import type { Metrics } from "../model/metrics.ts";
import type { Awaitable } from "../model/objects.ts";
import type { EtcdMirror } from "../store/etcd/mirror.ts";
import type { Store } from "../store/store.ts";
import type { ServerOptions } from "./options.ts";
import type { Probes } from "./probes.ts";
import type { ServerKeys } from "./server-keys.ts";

/** What the stages are built from. The store has not started yet, so that their indexes see all of it. */
export interface Foundation {
  readonly options: ServerOptions;
  readonly keys: ServerKeys;
  readonly store: Store;
  /** Present on a replica. */
  readonly etcd?: EtcdMirror;
  readonly clock: Clock;
  readonly log: Log;
  readonly metrics: Metrics;
  readonly probes?: Probes;
  /** Steps that end what a stage has started. The last one added runs first. */
  onStop(step: () => Awaitable<void>): void;
}
