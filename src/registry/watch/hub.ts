// Takes each change to the watches that it may concern, and has all of them reauthorized.
// Upstream: k8s.io/apiserver/pkg/storage/cacher/cacher.go.
import type { Clock } from "../../base/clock.ts";
import type { ResourceId } from "../../model/objects.ts";
import { pinnedValue } from "../../model/selectors.ts";
import { expired, type StatusError } from "../../model/status.ts";
import type { Store } from "../../store/store.ts";
import type { StoredChange } from "../../store/stored-change.ts";
import type { Selection } from "../selection.ts";
import { type Reauthorizable, WatchReauthorizer } from "./reauthorizer.ts";

export interface Subscriber extends Reauthorizable {
  /** Is called while the store applies the change, and must not throw. */
  offer(change: StoredChange): void;
  /** Ends the watch with this error. */
  fail(error: StatusError): void;
}

export class WatchHub {
  readonly #store: Store;
  readonly #reauthorizer: WatchReauthorizer<Subscriber>;
  readonly #topics = new Map<ResourceId, Map<string, Set<Subscriber>>>();

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#reauthorizer = new WatchReauthorizer(store, clock);
    store.followAll((change) => this.#dispatch(change));
    store.onGap(() => {
      for (const subscriber of this.#reauthorizer.watches)
        subscriber.fail(expired("this replica has missed changes: list again"));
    });
  }

  /** Has the watch reauthorized after writes, and regularly for expiries. Returns a function that unregisters it. */
  keepAuthorized(subscriber: Subscriber): () => void {
    return this.#reauthorizer.add(subscriber);
  }

  /** Files the watch under the narrowest topic that its selection allows. Returns a function that unsubscribes. */
  subscribe(subscriber: Subscriber, resource: ResourceId, selection: Selection): () => void {
    const topics = this.#topics.get(resource) ?? new Map<string, Set<Subscriber>>();
    const topic = this.#chooseTopic(resource, selection);
    const subscribers = topics.get(topic) ?? new Set();
    this.#topics.set(resource, topics.set(topic, subscribers.add(subscriber)));
    return () => {
      if (!subscribers.delete(subscriber)) return;
      if (subscribers.size === 0) topics.delete(topic);
      if (topics.size === 0) this.#topics.delete(resource);
    };
  }

  #chooseTopic(resource: ResourceId, { namespace, name, fields }: Selection): string {
    const index = this.#store.indexOf(resource);
    const value = index && pinnedValue(fields, index.field);
    if (name !== undefined) return namespace === undefined ? `name ${name}` : `object ${namespace}/${name}`;
    if (value !== undefined) return `field ${value}`;
    return namespace === undefined ? "all" : `namespace ${namespace}`;
  }

  #dispatch(change: StoredChange): void {
    this.#reauthorizer.reauthorizeAll();
    const topics = this.#topics.get(change.resource);
    if (!topics) return;
    const { namespace, name } = change;
    const concerned = new Set(["all", `namespace ${namespace}`, `name ${name}`, `object ${namespace}/${name}`]);
    for (const value of this.#store.indexOf(change.resource)?.valuesIn(change) ?? []) {
      if (value !== undefined) concerned.add(`field ${value}`);
    }
    for (const topic of concerned) for (const subscriber of topics.get(topic) ?? []) subscriber.offer(change);
  }
}
