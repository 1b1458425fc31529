// The guard's core: from an Authorization header and what the request needs, to a user or a Refusal.
import { createHash } from "node:crypto";
import { LoadingCache } from "../../base/cache.ts";
import { SECOND } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { UserInfo } from "../../model/users.ts";
import { KubevouchError, wrapError } from "../error.ts";
import { unverifiedClaims } from "../untrusted-json.ts";
import { type AccessOf, buildReviewAttributes, Refusal } from "./access.ts";
import type { GuardContext } from "./remote.ts";
import type { Authenticate, Authorize } from "./reviews.ts";

interface Expiring<T> {
  readonly answer: T;
  readonly expires: number;
}

const MAX_ENTRIES = 4096;
/** One word only: the API server would drop a second one, and so accept many spellings of one token. */
const BEARER = /^Bearer +([!-~]{1,65536})$/i;

export class Checker {
  readonly #context: GuardContext;
  readonly #authenticate: Authenticate;
  readonly #authorize: Authorize;
  readonly #users: LoadingCache<Expiring<UserInfo | undefined>>;
  readonly #decisions: LoadingCache<Expiring<boolean>>;

  constructor(context: GuardContext, authenticate: Authenticate, authorize: Authorize) {
    const { clock } = context;
    const caching = {
      clock,
      maxEntries: MAX_ENTRIES,
      ttlOf: ({ expires }: Expiring<unknown>) => expires - clock.now(),
    };
    this.#context = context;
    this.#authenticate = authenticate;
    this.#authorize = authorize;
    this.#users = new LoadingCache<Expiring<UserInfo | undefined>>(caching);
    this.#decisions = new LoadingCache<Expiring<boolean>>(caching);
  }

  /** It rejects only with a Refusal. */
  async check<R>(authorization: unknown, access: AccessOf<R>, request: R): Promise<UserInfo> {
    const token = typeof authorization === "string" ? BEARER.exec(authorization)?.[1] : undefined;
    const user = token && (await this.#cached(this.#users, token, token, () => this.#authenticate(token)));
    if (!token || !user) throw new Refusal(401);
    // The service gets copies, so that nothing it does to a user reaches the review or the cache.
    const attributes = await this.#resolveAttributes(access, request, structuredClone(user), token);
    if (attributes && !(await this.#isAllowed(user, attributes, token))) throw new Refusal(403);
    return structuredClone(user);
  }

  async #resolveAttributes<R>(
    access: AccessOf<R>,
    request: R,
    user: UserInfo,
    token: string,
  ): Promise<JsonObject | undefined> {
    try {
      const needed = typeof access === "function" ? await access(request, user) : access;
      if (needed !== undefined && needed !== null) return buildReviewAttributes(needed);
    } catch (thrown) {
      const cause = messageOf(thrown).replaceAll(token, "[redacted]");
      this.#context.report(new KubevouchError("invalid-configuration", `mapping a request failed: ${cause}`));
      throw new Refusal(500);
    }
    throw new Refusal(403);
  }

  #isAllowed({ username, ...rest }: UserInfo, attributes: JsonObject, token: string): Promise<boolean> {
    const spec = { user: username, ...rest, ...attributes } as JsonObject;
    return this.#cached(this.#decisions, JSON.stringify(spec), token, () => this.#authorize(spec));
  }

  /** The TTL counts from the request, so a slow answer does not extend it. */
  async #cached<T>(cache: LoadingCache<Expiring<T>>, key: string, token: string, load: () => Promise<T>): Promise<T> {
    const { clock, acceptanceTtl, refusalTtl, report } = this.#context;
    const loadWithExpiry = async (): Promise<Expiring<T>> => {
      const requestedAt = clock.now();
      const answer = await load();
      return {
        answer,
        expires: answer ? Math.min(requestedAt + acceptanceTtl, expiryOf(token)) : requestedAt + refusalTtl,
      };
    };
    try {
      return (await cache.get(createHash("sha256").update(key).digest("base64"), loadWithExpiry)).answer;
    } catch (thrown) {
      if (thrown instanceof Refusal) throw thrown;
      report(wrapError("a check failed", thrown));
      throw new Refusal(503);
    }
  }
}

/** The claim need not be verified, since it can only shorten a lifetime. */
function expiryOf(token: string): number {
  const { exp } = unverifiedClaims(token);
  return typeof exp === "number" ? exp * SECOND : Number.POSITIVE_INFINITY;
}
