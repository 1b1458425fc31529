// The guard's core: from an Authorization header and what the request needs, to a user or a Refusal.
import { createHash } from "node:crypto";
import { LoadingCache } from "../../base/cache.ts";
import { SECOND } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { UserInfo } from "../../model/users.ts";
import { unverifiedClaims } from "../claims.ts";
import { failure, KubevouchError } from "../error.ts";
import { type AccessOf, attributesOf } from "./access.ts";
import { Refusal } from "./refusal.ts";
import type { GuardContext } from "./remote.ts";
import type { Authenticate, Authorize } from "./reviews.ts";

interface Kept<T> {
  readonly answer: T;
  readonly until: number;
}

const MAX_ENTRIES = 4096;
/** One word only: the API server would drop a second one, and so accept many spellings of one token. */
const BEARER = /^Bearer +([!-~]{1,65536})$/i;

export class Checker {
  readonly #context: GuardContext;
  readonly #authenticate: Authenticate;
  readonly #authorize: Authorize;
  readonly #users: LoadingCache<Kept<UserInfo | undefined>>;
  readonly #decisions: LoadingCache<Kept<boolean>>;

  constructor(context: GuardContext, authenticate: Authenticate, authorize: Authorize) {
    const { clock } = context;
    const caching = { clock, maxEntries: MAX_ENTRIES, ttlOf: ({ until }: Kept<unknown>) => until - clock.now() };
    this.#context = context;
    this.#authenticate = authenticate;
    this.#authorize = authorize;
    this.#users = new LoadingCache<Kept<UserInfo | undefined>>(caching);
    this.#decisions = new LoadingCache<Kept<boolean>>(caching);
  }

  /** It rejects with nothing but a Refusal. */
  async check<R>(authorization: unknown, access: AccessOf<R>, request: R): Promise<UserInfo> {
    const token = typeof authorization === "string" ? BEARER.exec(authorization)?.[1] : undefined;
    const user = token && (await this.#remembered(this.#users, token, token, () => this.#authenticate(token)));
    if (!token || !user) throw new Refusal(401);
    // The service gets copies, so that nothing it does to a user reaches the review or the cache.
    const attributes = await this.#needs(access, request, structuredClone(user), token);
    if (attributes && !(await this.#allows(user, attributes, token))) throw new Refusal(403);
    return structuredClone(user);
  }

  async #needs<R>(access: AccessOf<R>, request: R, user: UserInfo, token: string): Promise<JsonObject | undefined> {
    try {
      const needed = typeof access === "function" ? await access(request, user) : access;
      if (needed !== undefined && needed !== null) return attributesOf(needed);
    } catch (thrown) {
      const cause = messageOf(thrown).replaceAll(token, "[redacted]");
      this.#context.report(new KubevouchError("invalid-configuration", `mapping a request failed: ${cause}`));
      throw new Refusal(500);
    }
    throw new Refusal(403);
  }

  #allows({ username, ...rest }: UserInfo, attributes: JsonObject, token: string): Promise<boolean> {
    const spec = { user: username, ...rest, ...attributes } as JsonObject;
    return this.#remembered(this.#decisions, JSON.stringify(spec), token, () => this.#authorize(spec));
  }

  /** A lifetime counts from the question, so a slow answer does not prolong it. */
  async #remembered<T>(
    cache: LoadingCache<Kept<T>>,
    question: string,
    token: string,
    ask: () => Promise<T>,
  ): Promise<T> {
    const { clock, acceptanceTtl, refusalTtl, report } = this.#context;
    const askAndDate = async (): Promise<Kept<T>> => {
      const asked = clock.now();
      const answer = await ask();
      return { answer, until: answer ? Math.min(asked + acceptanceTtl, expiryOf(token)) : asked + refusalTtl };
    };
    try {
      return (await cache.get(createHash("sha256").update(question).digest("base64"), askAndDate)).answer;
    } catch (thrown) {
      if (thrown instanceof Refusal) throw thrown;
      report(failure("a check failed", thrown));
      throw new Refusal(503);
    }
  }
}

/** The claim need not be verified, since it can only shorten a lifetime. */
function expiryOf(token: string): number {
  const { exp } = unverifiedClaims(token);
  return typeof exp === "number" ? exp * SECOND : Number.POSITIVE_INFINITY;
}
