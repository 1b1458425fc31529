// Deletes each Event a fixed time after its last write.
// Upstream: k8s.io/kubernetes/pkg/registry/core/event/storage.

import { type Clock, MINUTE } from "../base/clock.ts";
import type { ResourceType } from "../model/kinds.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { EVENTS } from "../model/types/core.ts";
import type { Storage, Strategy } from "../registry/strategy.ts";
import { entriesOf, removeUnchanged } from "../store/batches.ts";
import { keyOf } from "../store/encoding.ts";
import type { ControllerContext } from "./controllers.ts";
import { Deadlines } from "./queue/deadlines.ts";
import { THE_SERVER } from "./queue/work-queue.ts";

type StrategyLookup = (type: ResourceType) => Strategy;

interface StoredEvent extends KubeObject {
  /** Milliseconds since the Unix epoch. It is never served. An Event's own timestamps come from the client, so are not trusted. */
  writtenAt?: number;
}

const STORED_EVENTS: ResourceId<StoredEvent> = EVENTS;
const DELETE_BATCH_SIZE = 256;

/** Makes each stored Event carry the time of its write, so that a restart does not prolong its life. */
export function withEventWriteTimes(strategyOf: StrategyLookup, clock: Clock): StrategyLookup {
  return (type) => {
    const strategy = strategyOf(type);
    if ((strategy.storage?.resource ?? type.id) !== EVENTS) return strategy;
    const storage: Storage = {
      resource: EVENTS,
      read: ({ writtenAt, ...stored }: StoredEvent) => strategy.storage?.read(stored) ?? stored,
      write: (object): StoredEvent => ({ ...(strategy.storage?.write(object) ?? object), writtenAt: clock.now() }),
    };
    return { ...strategy, storage };
  };
}

/** One timer serves all Events. As with an etcd lease, neither admission nor a finalizer has a say. */
export function eventExpiry({ store, clock, queue, requireLease }: ControllerContext, ttl: number): void {
  const deadlines = new Deadlines();
  const sweeps = queue(async () => {
    const due = deadlines.due(clock.now(), DELETE_BATCH_SIZE);
    if (due.length > 0) requireLease();
    await removeUnchanged(store, [...entriesOf(store, due)], THE_SERVER);
    const next = deadlines.earliest();
    if (next === undefined) return;
    if (next <= clock.now()) sweeps.add(EVENTS);
    else sweeps.addAfter(next - clock.now(), EVENTS);
  });
  store.follow(STORED_EVENTS, ({ namespace, name, after }) => {
    const key = keyOf(EVENTS, namespace, name);
    deadlines.delete(key);
    if (!after) return;
    const now = clock.now();
    const written = Math.min(after.writtenAt ?? now, now);
    // A recent write counts from now. Clock skew between replicas would otherwise force a sort on each write.
    const isFresh = sweeps.isRunning && now - written < MINUTE;
    const mayBeEarliest = deadlines.add(key, (isFresh ? now : written) + ttl);
    if (mayBeEarliest) sweeps.add(EVENTS, THE_SERVER);
  });
}
