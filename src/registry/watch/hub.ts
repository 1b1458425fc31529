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
import { Topic } from "./topic.ts";

export interface Subscriber extends Reauthorizable {
  /** Ends the watch with this error. */
  fail(error: StatusError): void;
}

export class WatchHub {
  readonly #store: Store;
  readonly #reauthorizer: WatchReauthorizer<Subscriber>;
  readonly #topics = new Map<ResourceId, Map<string, Topic>>();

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

  /** The narrowest topic that the selection allows. `unsubscribe` is to be called once. */
  subscribe(resource: ResourceId, selection: Selection): { topic: Topic; unsubscribe(): void } {
    const topics = this.#topics.get(resource) ?? new Map<string, Topic>();
    const name = this.#chooseTopic(resource, selection);
    const topic = topics.get(name) ?? new Topic();
    this.#topics.set(resource, topics.set(name, topic));
    topic.subscribers++;
    const unsubscribe = (): void => {
      if (--topic.subscribers === 0) topics.delete(name);
      if (topics.size === 0) this.#topics.delete(resource);
    };
    return { topic, unsubscribe };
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
    const { namespace, name, key, revision, previous, deleted } = change;
    const concerned = new Set(["all", `namespace ${namespace}`, `name ${name}`, `object ${namespace}/${name}`]);
    for (const value of this.#store.indexOf(change.resource)?.valuesIn(change) ?? []) {
      if (value !== undefined) concerned.add(`field ${value}`);
    }
    // The change itself holds the objects that the indexes have parsed.
    const watched = { key, revision, previous, deleted };
    for (const topic of concerned) topics.get(topic)?.append(watched);
  }
}
