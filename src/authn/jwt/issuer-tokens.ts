// Verifies the tokens of one external issuer.
import type { Awaitable } from "../../base/async.ts";
import { Cache } from "../../base/cache.ts";
import { type Clock, MINUTE, SECOND } from "../../base/clock.ts";
import type { JsonObject } from "../../base/json.ts";
import type { RequestWebhookCache } from "../../base/request-webhook-cache.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Jwt } from "../../tokens/jwt.ts";
import type { VerifyingKey } from "../../tokens/key-ring.ts";
import { hashToken } from "../../tokens/signed-tokens.ts";
import type { Authentication } from "../authenticator.ts";
import type { JwtIssuer } from "./issuer.ts";
import type { IssuerKeys } from "./issuer-keys.ts";
import { mapClaimsToUser } from "./user.ts";

const MAX_CACHED_TOKENS = 2000;
const MAX_CACHED_TOKEN_LENGTH = 8192;
const NOT_BEFORE_LEEWAY_MS = MINUTE;

/** It caches the users of valid tokens, but checks the times at each use. */
export class IssuerTokens {
  readonly #issuer: JwtIssuer;
  readonly #keys: IssuerKeys;
  readonly #clock: Clock;
  readonly #accepted = new Cache<{ readonly key: VerifyingKey; readonly answer: Authentication }>(MAX_CACHED_TOKENS);

  constructor(issuer: JwtIssuer, keys: IssuerKeys, clock: Clock) {
    this.#issuer = issuer;
    this.#keys = keys;
    this.#clock = clock;
  }

  /** Waits only if no known key made the signature. */
  check(token: string, jwt: Jwt, webhookCache?: RequestWebhookCache): Awaitable<Authentication> {
    const answer = this.#withKnownKeys(token, jwt);
    if (answer) return answer;
    const refresh = (): Promise<void> | undefined => this.#keys.refresh();
    const fetched = webhookCache ? webhookCache.once(this, "keys", this.#clock, refresh) : refresh();
    return fetched?.then(() => this.#withKnownKeys(token, jwt) ?? this.#refuseSignature()) ?? this.#refuseSignature();
  }

  #withKnownKeys(token: string, jwt: Jwt): Authentication | undefined {
    const problem = this.#validate(jwt);
    if (problem) return refused(problem);
    const digest = hashToken(token);
    const cached = this.#accepted.get(digest);
    if (cached && this.#keys.holds(cached.key)) return cached.answer;
    const key = this.#keys.signerOf(jwt);
    if (!key) return undefined;
    const answer = identify(jwt.payload, this.#issuer);
    if (answer.outcome === "accepted" && token.length <= MAX_CACHED_TOKEN_LENGTH)
      this.#accepted.set(digest, { key, answer });
    return answer;
  }

  #validate({ algorithm, critical, payload }: Jwt): string | undefined {
    const { algorithms, audiences } = this.#issuer;
    if (critical) return "its header demands an extension that is not supported";
    if (!algorithms.includes(algorithm)) return `its algorithm is not one of ${algorithms.join(", ")}`;
    const tokenAudiences: unknown[] = [payload.aud].flat();
    if (
      tokenAudiences.some((each) => typeof each !== "string") ||
      !audiences.some((each) => tokenAudiences.includes(each))
    )
      return "it is not meant for an audience that is configured for its issuer";
    return validateTimes(payload, this.#clock.now());
  }

  #refuseSignature(): Authentication {
    return refused(
      this.#keys.areKnown ? "no key of its issuer made its signature" : "its issuer's keys are not known yet",
    );
  }
}

function validateTimes({ exp, nbf }: JsonObject, now: number): string | undefined {
  if (typeof exp !== "number") return 'its claim "exp" is missing or is not a number';
  if (Math.floor(exp) * SECOND < now) return "it has expired";
  if (nbf === undefined || nbf === null) return undefined;
  if (typeof nbf !== "number") return 'its claim "nbf" is not a number';
  return nbf * SECOND > now + NOT_BEFORE_LEEWAY_MS ? "it is not valid yet" : undefined;
}

function identify(claims: JsonObject, issuer: JwtIssuer): Authentication {
  try {
    return { outcome: "accepted", user: mapClaimsToUser(claims, issuer) };
  } catch (thrown) {
    return refused(messageOf(thrown));
  }
}

function refused(cause: string): Authentication {
  return { outcome: "failed", reason: `the JWT is refused: ${cause}` };
}
