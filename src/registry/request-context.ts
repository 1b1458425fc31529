// What the verbs are given: the registry, and the request that they serve.

import type { AdmissionPlugin } from "../admission/plugin.ts";
import type { Clock } from "../base/clock.ts";
import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { Store } from "../store/store.ts";
import type { Catalog, ServedKind } from "./catalog.ts";
import type { StrategyContext } from "./strategy.ts";

/** What the verbs work on. */
export interface Registry {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly admission: Required<AdmissionPlugin>;
  /** The part of `admission` that can concern a review: NodeRestriction, policies and webhooks. */
  readonly reviewAdmission: Required<AdmissionPlugin>;
  readonly clock: Clock;
}

/** One authorized request. */
export interface RequestContext extends StrategyContext {
  readonly kind: ServedKind;
  /** The options as the caller gave them, for admission to see. */
  readonly options?: object;
  /** Comes to own the fields that the write changes. Without one, `managedFields` is stored as it is given. */
  readonly fieldManager?: string;
  /**
   * Is filled in by a commit that stores an object as it is, so that the answer need not serialize it again.
   * That saves 8% of a pod create's CPU time, not counting the socket and the disk.
   */
  readonly receipt?: { object?: KubeObject; json?: string };
}

/** Answers a POST whose body is acted on and not stored: a review, a token request, an eviction, a binding. */
export interface CreateHandler<T extends KubeObject = KubeObject> {
  create(ctx: RequestContext, sent: T): Promise<KubeObject | Status>;
}
