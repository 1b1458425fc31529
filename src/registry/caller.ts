// Who a verb works for: an HTTP client, a controller or the server itself.
import type { AcceptedCredential } from "../authn/revocation-users.ts";
import type { Awaitable } from "../base/async.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { UserInfo } from "../model/users.ts";

/**
 * Somebody whose request has been authorized. A handler need not reauthorize after a wait: admission, the commit and
 * the answer each do so.
 */
export interface Caller {
  readonly user: UserInfo;
  /** What a client authenticated with, whomever it impersonates. */
  readonly credential?: AcceptedCredential;
  /** Whom the work counts against: the authenticated user, or whoever caused a controller's work. */
  readonly quotaKey: string;
  /**
   * Authenticates and authorizes the request again, and throws unless the credential and the permission still hold.
   * With a revision they need only hold as of that one or a later one, which spares a replica its round trip to etcd.
   */
  reauthorize(asOf?: number): Awaitable<void>;
  /** As `reauthorize`, but free if nothing can have changed since the last check. Any wait makes that check stale. */
  reauthorizeIfStale(): Awaitable<void>;
  /** Throws unless the caller may also create the object of the URL, which an update is about to do. */
  authorizeCreate(): Awaitable<void>;
  /** The one way for a request to change anything: reauthorizes, then runs `write`, which says whether it stored. */
  commit(write: () => Promise<boolean>): Promise<boolean>;
  /** Whether `commit` has stored anything. Only a caller that gets an answer keeps track. */
  readonly hasCommitted?: boolean;
  /** Whether the caller may do something else, on which this request depends. */
  may(attributes: Attributes): Promise<boolean>;
  warn(text: string): void;
  readonly annotate: Annotate;
}
