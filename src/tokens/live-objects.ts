// An index of the uid and deletionTimestamp of every object that a token can be bound to.
import { NODES, SECRETS, SERVICE_ACCOUNTS } from "../model/types/core.ts";
import { PODS } from "../model/types/pod.ts";
import type { Change, Feed } from "../store/cluster.ts";

export type BoundKind = "ServiceAccount" | "Pod" | "Secret" | "Node";

export interface LiveObject {
  readonly uid: string;
  /** Its `deletionTimestamp` in milliseconds, if it is being deleted. */
  readonly deletion?: number;
}

/** An object that is not being deleted is stored as its bare uid, to save memory. */
type Entries = Map<string, string | LiveObject>;

/** Construct it before the feed starts. */
export class LiveObjects {
  readonly #kinds: Readonly<Record<BoundKind, Entries>> = {
    ServiceAccount: new Map(),
    Pod: new Map(),
    Secret: new Map(),
    Node: new Map(),
  };

  constructor(feed: Feed) {
    feed.follow(SERVICE_ACCOUNTS, (change) => record(this.#kinds.ServiceAccount, change));
    feed.follow(PODS, (change) => record(this.#kinds.Pod, change));
    feed.follow(SECRETS, (change) => record(this.#kinds.Secret, change));
    feed.follow(NODES, (change) => record(this.#kinds.Node, change));
  }

  count(kind: BoundKind): number {
    return this.#kinds[kind].size;
  }

  find(kind: BoundKind, namespace: string, name: string): LiveObject | undefined {
    const entry = this.#kinds[kind].get(`${namespace}/${name}`);
    return typeof entry === "string" ? { uid: entry } : entry;
  }
}

function record(entries: Entries, { namespace, name, afterMetadata }: Change): void {
  const key = `${namespace}/${name}`;
  const { uid, deletionTimestamp } = afterMetadata ?? {};
  if (!uid) entries.delete(key);
  // A time that cannot be read counts as long past.
  else entries.set(key, deletionTimestamp ? { uid, deletion: Date.parse(deletionTimestamp) || 0 } : uid);
}
