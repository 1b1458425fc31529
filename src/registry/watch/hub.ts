// Takes each change to the watches that it may concern, and has all of them check their access.
import { type Clock, every, SECOND } from "../../model/clock.ts";
import type { ResourceId } from "../../model/objects.ts";
import { pinnedValue } from "../../model/selectors.ts";
import { expired, type StatusError } from "../../model/status.ts";
import type { Store } from "../../store/store.ts";
import type { StoredChange } from "../../store/stored-change.ts";
import type { Selection } from "../selection.ts";

export interface Subscriber {
  /** Called in the feed step. It does not throw. */
  offer(change: StoredChange): void;
  /** Ends the watch with this error. */
  fail(error: StatusError): void;
  /** Ends the watch if its caller's access or its kind is gone. It does not reject. */
  review(): Promise<void>;
}

/** Reviews that follow writes get a twentieth of the time, however many watches are open. */
const PAUSE_PER_REVIEW_TIME = 20;

export class WatchHub {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #topics = new Map<ResourceId, Map<string, Set<Subscriber>>>();
  readonly #open = new Set<Subscriber>();
  #stopTicking: (() => void) | undefined;
  #reviewing = false;
  #reviewWanted = false;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
    store.followAll((change) => this.#dispatch(change));
    store.onGap(() => {
      for (const subscriber of this.#open) subscriber.fail(expired("this replica has missed changes: list again"));
    });
  }

  /** Has the watch reviewed after writes, and each second for credentials that expire. Returns the undoing. */
  oversee(subscriber: Subscriber): () => void {
    this.#open.add(subscriber);
    this.#stopTicking ??= every(this.#clock, SECOND, () => this.#wantReview());
    return () => {
      this.#open.delete(subscriber);
      if (this.#open.size > 0) return;
      this.#stopTicking?.();
      this.#stopTicking = undefined;
    };
  }

  /** Files the watch under the narrowest topic that its selection allows. Returns the undoing. */
  subscribe(subscriber: Subscriber, resource: ResourceId, selection: Selection): () => void {
    const topics = this.#topics.get(resource) ?? new Map<string, Set<Subscriber>>();
    const topic = this.#topicOf(resource, selection);
    const subscribers = topics.get(topic) ?? new Set();
    this.#topics.set(resource, topics.set(topic, subscribers.add(subscriber)));
    return () => {
      if (!subscribers.delete(subscriber)) return;
      if (subscribers.size === 0) topics.delete(topic);
      if (topics.size === 0) this.#topics.delete(resource);
    };
  }

  #topicOf(resource: ResourceId, { namespace, name, fields }: Selection): string {
    const index = this.#store.indexOf(resource);
    const value = index && pinnedValue(fields, index.field);
    if (name !== undefined) return namespace === undefined ? `name ${name}` : `object ${namespace}/${name}`;
    if (value !== undefined) return `field ${value}`;
    return namespace === undefined ? "all" : `namespace ${namespace}`;
  }

  #dispatch(change: StoredChange): void {
    if (this.#open.size > 0) this.#wantReview();
    const topics = this.#topics.get(change.resource);
    if (!topics) return;
    const { namespace, name } = change;
    const concerned = new Set(["all", `namespace ${namespace}`, `name ${name}`, `object ${namespace}/${name}`]);
    for (const value of this.#store.indexOf(change.resource)?.valuesIn(change) ?? []) {
      if (value !== undefined) concerned.add(`field ${value}`);
    }
    for (const topic of concerned) for (const subscriber of topics.get(topic) ?? []) subscriber.offer(change);
  }

  #wantReview(): void {
    this.#reviewWanted = true;
    if (this.#reviewing) return;
    this.#reviewing = true;
    setImmediate(() => this.#reviewAll());
  }

  /** This only closes watches promptly. No event depends on it, since a watch confirms its access before each it sends. */
  #reviewAll(): void {
    this.#reviewing = this.#reviewWanted;
    this.#reviewWanted = false;
    if (!this.#reviewing) return;
    const began = performance.now();
    for (const subscriber of this.#open) void subscriber.review();
    setImmediate(() =>
      setTimeout(
        () => this.#reviewAll(),
        Math.min((performance.now() - began) * PAUSE_PER_REVIEW_TIME, SECOND),
      ).unref(),
    );
  }
}
