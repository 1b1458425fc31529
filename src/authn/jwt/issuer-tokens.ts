import type { Awaitable } from "../../base/async.ts";
import { Cache } from "../../base/cache.ts";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import type { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Jwt } from "../../tokens/jwt.ts";
import type { VerifyingKey } from "../../tokens/key-ring.ts";
import { digestOf } from "../../tokens/signed-tokens.ts";
import type { Authentication } from "../authenticator.ts";
import type { JwtIssuer } from "./issuer.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import { userOf } from "./user.ts";

const CACHED_TOKENS = 2000;
const LONGEST_CACHED_TOKEN = 8192;
const NOT_BEFORE_LEEWAY = MINUTE;

/** Checks the tokens that name one issuer. It remembers the users of good ones, and reads the times at each use. */
export class IssuerTokens {
  readonly #issuer: JwtIssuer;
  readonly #keys: IssuerKeys;
  readonly #clock: Clock;
  readonly #accepted = new Cache<{ readonly key: VerifyingKey; readonly answer: Authentication }>(CACHED_TOKENS);

  constructor(issuer: JwtIssuer, keys: IssuerKeys, clock: Clock) {
    this.#issuer = issuer;
    this.#keys = keys;
    this.#clock = clock;
  }

  /** Waits only if no known key made the signature. */
  check(token: string, jwt: Jwt, recall?: RequestWebhookCache): Awaitable<Authentication> {
    const answer = this.#withKnownKeys(token, jwt);
    if (answer) return answer;
    const demand = (): Promise<void> | undefined => this.#keys.demand();
    const fetched = recall ? recall.once(this, "keys", this.#clock, demand) : demand();
    return fetched?.then(() => this.#withKnownKeys(token, jwt) ?? this.#unsigned()) ?? this.#unsigned();
  }

  #withKnownKeys(token: string, jwt: Jwt): Authentication | undefined {
    const fault = this.#faultOf(jwt);
    if (fault) return refused(fault);
    const digest = digestOf(token);
    const known = this.#accepted.get(digest);
    if (known && this.#keys.holds(known.key)) return known.answer;
    const key = this.#keys.signerOf(jwt);
    if (!key) return undefined;
    const answer = identify(jwt.payload, this.#issuer);
    if (answer.outcome === "accepted" && token.length <= LONGEST_CACHED_TOKEN)
      this.#accepted.set(digest, { key, answer });
    return answer;
  }

  #faultOf({ algorithm, critical, payload }: Jwt): string | undefined {
    const { algorithms, audiences } = this.#issuer;
    if (critical) return "its header demands an extension that is not supported";
    if (!algorithms.includes(algorithm)) return `its algorithm is not one of ${algorithms.join(", ")}`;
    const held: unknown[] = [payload.aud].flat();
    if (held.some((each) => typeof each !== "string") || !audiences.some((each) => held.includes(each)))
      return "it is not meant for an audience that is configured for its issuer";
    return timeFault(payload, this.#clock.now());
  }

  #unsigned(): Authentication {
    return refused(
      this.#keys.areKnown ? "no key of its issuer made its signature" : "its issuer's keys are not known yet",
    );
  }
}

function timeFault({ exp, nbf }: JsonObject, now: number): string | undefined {
  if (typeof exp !== "number") return 'its claim "exp" is missing or is not a number';
  if (Math.floor(exp) * SECOND < now) return "it has expired";
  if (nbf === undefined || nbf === null) return undefined;
  if (typeof nbf !== "number") return 'its claim "nbf" is not a number';
  return nbf * SECOND > now + NOT_BEFORE_LEEWAY ? "it is not valid yet" : undefined;
}

function identify(claims: JsonObject, issuer: JwtIssuer): Authentication {
  try {
    return { outcome: "accepted", user: userOf(claims, issuer) };
  } catch (thrown) {
    return refused(messageOf(thrown));
  }
}

function refused(cause: string): Authentication {
  return { outcome: "failed", reason: `the JWT is refused: ${cause}` };
}
