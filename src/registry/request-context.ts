import type { AdmissionPlugin } from "../admission/plugin.ts";
import type { Awaitable } from "../base/async.ts";
import type { Clock } from "../base/clock.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { KubeObject } from "../model/objects.ts";
import type { UserInfo } from "../model/users.ts";
import type { Store } from "../store/store.ts";
import type { Catalog, ServedKind } from "./catalog.ts";

/** What the verbs work on. */
export interface Registry {
  readonly catalog: Catalog;
  readonly store: Store;
  readonly admission: Required<AdmissionPlugin>;
  readonly clock: Clock;
}

/**
 * Somebody whose request has been authorized. A handler need not reauthorize after a wait: admission, the commit and
 * the answer each do so.
 */
export interface Caller {
  readonly user: UserInfo;
  /** Authenticates and authorizes the request again, and throws unless the credential and the permission still hold. */
  reauthorize(): Awaitable<void>;
  /** As `reauthorize`, but free if nothing can have changed since the last check. Any wait makes that check stale. */
  reauthorizeIfStale(): Awaitable<void>;
  /** Throws unless the caller may also create the object of the URL, which an update is about to do. */
  authorizeCreate(): Awaitable<void>;
  /** The one way for a request to change anything: reauthorizes, then runs `write`, which says whether it stored. */
  commit(write: () => Promise<boolean>): Promise<boolean>;
  /** Whether the caller may do something else, on which this request depends. */
  may(attributes: Attributes): Promise<boolean>;
  warn(text: string): void;
  readonly annotate: Annotate;
}

/** One authorized request. `subresource`, `namespace` and `name` are the URL's, and "" where it has none. */
export interface RequestContext {
  readonly caller: Caller;
  readonly kind: ServedKind;
  readonly subresource: string;
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
  /** The options as the caller gave them, for admission to see. */
  readonly options?: object;
  /** Comes to own the fields that the write changes. Without one, `managedFields` is stored as it is given. */
  readonly fieldManager?: string;
  /** Is filled in by a commit that stores an object as it is, so that the answer need not write it out again. */
  readonly receipt?: { object?: KubeObject; json?: string };
}
