// One request's check of access: authenticate, impersonate, authorize. It can be repeated, and knows when it must be.
// Upstream checks once, in k8s.io/apiserver/pkg/endpoints/filters, and has no reauthorization.
import type { Accepted, Authenticator, Credentials } from "../../authn/authenticator.ts";
import { type Impersonation, parseImpersonation } from "../../authn/impersonation.ts";
import type { AcceptedCredential } from "../../authn/revocation-users.ts";
import type { Authorizer, Remarks, Verdict } from "../../authz/authorizer.ts";
import type { Awaitable } from "../../base/async.ts";
import { type Clock, SECOND } from "../../base/clock.ts";
import { equalJson } from "../../base/json.ts";
import { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { type Annotate, NO_AUDIT } from "../../model/annotate.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import { notAuthorized } from "../../model/forbidden.ts";
import type { RequestInfo } from "../../model/request-info.ts";
import { StatusError, unauthorized } from "../../model/status.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Caller } from "../../registry/caller.ts";
import { pauseIfDue } from "../../registry/write/stage.ts";
import type { Store } from "../../store/store.ts";
import type { HttpRequest } from "../transport/http.ts";
import type { TestHooks } from "./test-hooks.ts";

export interface AuthDeps extends Pick<TestHooks, "onDecision"> {
  readonly store: Pick<Store, "catchUp" | "revision">;
  readonly clock: Clock;
  readonly authenticator: Authenticator;
  readonly authorizer: Authorizer;
}

/** How far a request's first check got. It has either a `caller` or an `error`. */
export interface AuthOutcome {
  /** Who the credential names. */
  readonly user?: UserInfo;
  /** Set if every part of the impersonation is allowed. */
  readonly impersonatedUser?: UserInfo;
  /** The verdict on the request, or the one that refused a part of its impersonation. */
  readonly verdict?: Verdict;
  /** What the authorizer did not allow. */
  readonly refused?: AccessRequest;
  readonly caller?: RequestCaller;
  /** The 401, the 403, the 500 of a failed authorizer, or the 503 of a replica that is behind. */
  readonly error?: unknown;
}

type RequestCredentials = Credentials & { readonly webhookCache: RequestWebhookCache };
type Refuse = (request: AccessRequest, remarks: Remarks) => StatusError;

const NONE: readonly never[] = [];

/** Never rejects: a refusal is part of the outcome. */
export async function authenticateAndAuthorize(
  deps: AuthDeps,
  http: HttpRequest,
  { attributes, path }: RequestInfo,
  warn: (text: string) => void,
  annotate: Annotate = NO_AUDIT,
): Promise<AuthOutcome> {
  let user: UserInfo | undefined;
  let caller: RequestCaller | undefined;
  try {
    const credentials = readCredentials(http, path, warn, annotate);
    await deps.store.catchUp();
    const moment = new Moment(deps);
    const accepted = await authenticate(deps, credentials);
    user = accepted.user;
    caller = new RequestCaller(deps, moment, {
      credentials,
      user,
      issuance: accepted.issuance,
      impersonation: parseImpersonation(http.headers),
      attributes,
      warn,
      annotate,
    });
    // A namespace's administrator can bind thousands of roles, and then send a thousand requests at once.
    const pause = attributes.path === undefined && attributes.namespace ? pauseIfDue(caller, 0) : undefined;
    if (pause) await pause;
    await caller.authorize(attributes);
    if (credentials.webhookCache.waits > 0) await caller.reauthorize();
    return { user, impersonatedUser: caller.impersonatedUser, verdict: caller.verdict, caller };
  } catch (error) {
    return {
      user,
      impersonatedUser: caller?.impersonatedUser,
      verdict: caller?.verdict,
      refused: caller?.refused,
      error,
    };
  }
}

/** Who the credential names, if it is valid. This authorizes nothing. */
export async function identifySender(deps: AuthDeps, http: HttpRequest, path: string): Promise<UserInfo | undefined> {
  const credentials = readCredentials(http, path, () => {}, NO_AUDIT);
  try {
    await deps.store.catchUp();
    return (await authenticate(deps, credentials)).user;
  } catch {
    return undefined;
  }
}

interface AuthenticatedRequest extends Pick<Caller, "user" | "warn" | "annotate"> {
  readonly credentials: RequestCredentials;
  readonly issuance: Accepted["issuance"];
  readonly impersonation: Impersonation | undefined;
  readonly attributes: Attributes;
}

/** The caller of an HTTP request. Only its own checks change its state. */
export class RequestCaller implements Caller {
  readonly user: UserInfo;
  /** The key of every per-user quota: the authenticated user, never the impersonated one. */
  readonly quotaKey: string;
  readonly warn: (text: string) => void;
  readonly annotate: Annotate;
  readonly #deps: AuthDeps;
  readonly #request: AuthenticatedRequest;
  /** When the first check began, or the latest one that allowed the request. */
  #checkedAt: Moment;
  #impersonatedUser: UserInfo | undefined;
  #verdict: Verdict | undefined;
  #refused: AccessRequest | undefined;
  #hasCommitted = false;
  #ownErrors: Set<unknown> | undefined;

  constructor(deps: AuthDeps, moment: Moment, request: AuthenticatedRequest) {
    this.user = request.impersonation?.user ?? request.user;
    this.quotaKey = request.user.username;
    this.warn = request.warn;
    this.annotate = request.annotate;
    this.#deps = deps;
    this.#request = request;
    this.#checkedAt = moment;
  }

  get credential(): AcceptedCredential {
    return { username: this.#request.user.username, issuance: this.#request.issuance };
  }

  get impersonatedUser(): UserInfo | undefined {
    return this.#impersonatedUser;
  }

  get verdict(): Verdict | undefined {
    return this.#verdict;
  }

  /** What ended the request: its own attributes, a part of its impersonation, or the create of an update. */
  get refused(): AccessRequest | undefined {
    return this.#refused;
  }

  get hasCommitted(): boolean {
    return this.#hasCommitted;
  }

  /** Whether a check or a commit threw this. No later check may replace it: a failed commit may yet be stored. */
  isOwnError(error: unknown): boolean {
    return this.#ownErrors?.has(error) ?? false;
  }

  /** The part of a check that follows authentication. */
  async authorize(attributes: Attributes, refuse: Refuse = forbiddenOrFailure): Promise<void> {
    const { user, impersonation } = this.#request;
    const { authorizer } = this.#deps;
    for (const need of impersonation?.requiredPermissions ?? NONE) {
      const request = this.#accessRequest(user, need);
      this.#enforce(request, await authorizer.authorize(request), forbidden);
    }
    this.#impersonatedUser = impersonation?.user;
    const request = this.#accessRequest(this.user, attributes);
    this.#enforce(request, await authorizer.authorize(request), refuse);
  }

  async reauthorize(asOf?: number): Promise<void> {
    this.#checkedAt = await this.#check(this.#request.attributes, forbiddenOrFailure, asOf);
  }

  reauthorizeIfStale(): Awaitable<void> {
    return this.#checkedAt.isNow(this.#deps) ? undefined : this.reauthorize();
  }

  async authorizeCreate(): Promise<void> {
    await this.#check({ ...this.#request.attributes, verb: "create" }, forbidden);
  }

  async commit(write: () => Promise<boolean>): Promise<boolean> {
    // A replica that has caught up in this very turn does not ask etcd again.
    await this.reauthorize(this.#checkedAt.isNow(this.#deps) ? this.#deps.store.revision : undefined);
    try {
      const isStored = await write();
      this.#hasCommitted ||= isStored;
      return isStored;
    } catch (thrown) {
      throw this.#own(thrown);
    }
  }

  async may(attributes: Attributes): Promise<boolean> {
    const request = this.#accessRequest(this.user, attributes);
    const verdict = await this.#deps.authorizer.authorize(request);
    this.#deps.onDecision?.({ user: this.user, action: attributes, verdict, isInsideWrite: true });
    return verdict.decision === "allow";
  }

  /** Repeats until one pass has waited for no webhook or issuer, so that nothing that it saw is out of date. */
  async #check(attributes: Attributes, refuse: Refuse, asOf?: number): Promise<Moment> {
    const { credentials, user } = this.#request;
    const webhookCache = credentials.webhookCache;
    webhookCache.forgetOld();
    try {
      for (let upTo = asOf; ; upTo = undefined) {
        const { waits } = webhookCache;
        await this.#deps.store.catchUp(upTo);
        const moment = new Moment(this.#deps);
        // With one of two credentials withdrawn, the other could name somebody else.
        if (!equalJson((await authenticate(this.#deps, credentials)).user, user)) throw unauthorized();
        await this.authorize(attributes, refuse);
        if (webhookCache.waits === waits) return moment;
      }
    } catch (thrown) {
      throw this.#own(thrown);
    }
  }

  #accessRequest(user: UserInfo, attributes: Attributes): AccessRequest {
    return { user, action: attributes, webhookCache: this.#request.credentials.webhookCache };
  }

  #enforce(request: AccessRequest, verdict: Verdict, refuse: Refuse): void {
    this.#verdict = verdict;
    this.#deps.onDecision?.({ user: request.user, action: request.action, verdict });
    if (verdict.decision === "allow") return;
    this.#refused = request;
    throw refuse(request, verdict);
  }

  #own(error: unknown): unknown {
    this.#ownErrors = (this.#ownErrors ?? new Set()).add(error);
    return error;
  }
}

/**
 * A span in which the result of a check cannot change. It ends when the event loop moves on, which any timer or I/O
 * needs: a reloaded file, a webhook's answer, news from etcd. It also ends with a write to the store, and with the
 * clock's second, which is the unit in which credentials expire.
 */
class Moment {
  static #currentTurn: object | undefined;
  readonly #turn: object;
  readonly #revision: number;
  readonly #second: number;

  constructor({ store, clock }: AuthDeps) {
    if (!Moment.#currentTurn) {
      Moment.#currentTurn = {};
      // This runs when no promise callback is left, and before any timer or I/O callback.
      process.nextTick(() => {
        Moment.#currentTurn = undefined;
      });
    }
    this.#turn = Moment.#currentTurn;
    this.#revision = store.revision;
    this.#second = Math.floor(clock.now() / SECOND);
  }

  isNow({ store, clock }: AuthDeps): boolean {
    return (
      this.#turn === Moment.#currentTurn &&
      this.#revision === store.revision &&
      this.#second === Math.floor(clock.now() / SECOND)
    );
  }
}

function readCredentials(
  { headers, certificates }: HttpRequest,
  path: string,
  warn: (text: string) => void,
  annotate: Annotate,
): RequestCredentials {
  return {
    header: (name) => headers.get(name) ?? NONE,
    headerNames: () => headers.keys(),
    certificates,
    path,
    webhookCache: new RequestWebhookCache(),
    warn,
    annotate,
  };
}

async function authenticate({ authenticator }: AuthDeps, credentials: Credentials): Promise<Accepted> {
  const result = await authenticator.authenticate(credentials);
  if (result.outcome !== "accepted") throw unauthorized();
  return result;
}

/** After an authorizer has failed, nobody knows whether the request is forbidden, and a client may try again. */
function forbiddenOrFailure(request: AccessRequest, { reason, error }: Remarks): StatusError {
  return error === undefined ? notAuthorized(request, reason) : new StatusError(500, undefined, error);
}

function forbidden(request: AccessRequest, { reason, error }: Remarks): StatusError {
  return notAuthorized(request, reason ?? error);
}
