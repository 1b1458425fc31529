// What the verbs are given: the registry, and the request that they serve.

import type { AdmissionPlugin } from "../admission/plugin.ts";
import type { Awaitable } from "../base/async.ts";
import type { Clock } from "../base/clock.ts";
import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { Store } from "../store/store.ts";
import type { Catalog, ServedKind } from "./catalog.ts";
import type { ConversionResult } from "./converter.ts";
import type { SharedReads } from "./shared-reads.ts";
import type { Allocation, StrategyContext } from "./strategy.ts";
import type { LazyObject } from "./write/lazy.ts";

/** What the verbs work on. */
export interface Registry {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly reads: SharedReads;
  readonly admission: Required<AdmissionPlugin>;
  /** The part of `admission` that can concern a review: NodeRestriction, policies and webhooks. */
  readonly reviewAdmission: Required<AdmissionPlugin>;
  readonly clock: Clock;
  readonly workers: Workers;
}

/** One authorized request. */
export interface RequestContext extends StrategyContext {
  readonly kind: ServedKind;
  /** The options as the caller gave them, for admission to see. */
  readonly options?: object;
  /** Comes to own the fields that the write changes. Without one, `managedFields` is stored as it is given. */
  readonly fieldManager?: string;
  /** Set where a stage need not hurry, as on a worker thread. See `TooSlowError`. */
  readonly mayTakeLong?: boolean;
  /** Set for a write that is stored only if the values of this allocation are still free. */
  readonly allocation?: Allocation<KubeObject>;
  /** What a conversion webhook has answered for the stage that is being run. */
  readonly conversions?: ReadonlyMap<string, ConversionResult>;
  /**
   * Is filled in by a commit with what it stored, so that the answer need not serialize it again.
   * That saves 8% of a pod create's CPU time, not counting the socket and the disk.
   */
  readonly receipt?: { object?: LazyObject; json?: string };
}

/**
 * Input and output are records whose members are a `LazyJson` or small plain data. A stage may warn the caller, and has
 * no other effect: it can be run again. Each is listed in `server/api/workers/stages.ts`.
 */
export interface Stage<Input extends object, Output extends object> {
  readonly name: string;
  run(ctx: RequestContext, input: Input, clock: Clock): Awaitable<Output>;
}

/** What keeps large writes from holding up the main thread or filling the heap. Too long a wait is a 429. */
export interface Workers {
  run<Input extends object, Output extends object>(
    ctx: RequestContext,
    stage: Stage<Input, Output>,
    input: Input,
  ): Promise<Output>;
  /** Runs `work` once there is room for what a heavy body, or a large stored object, turns into. */
  withRoom<T>(what: "body" | "stored", user: string, work: () => Promise<T>): Promise<T>;
  /** Runs `work` while no other work with this key does. */
  inTurn<T>(key: string, user: string, work: () => Promise<T>): Promise<T>;
}

/** Answers a POST whose body is acted on and not stored: a review, a token request, an eviction, a binding. */
export interface CreateHandler<T extends KubeObject = KubeObject> {
  create(ctx: RequestContext, sent: T): Promise<KubeObject | Status>;
}
