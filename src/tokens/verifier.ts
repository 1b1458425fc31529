// Verifies bound ServiceAccount tokens.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/claims.go.
import { type Clock, MINUTE } from "../base/clock.ts";
import { type Claims, parseClaims, type Reference, type RegisteredClaims } from "./claims.ts";
import type { BoundKind, LiveObjects } from "./live-objects.ts";
import type { TokenRefusal } from "./refusal.ts";
import { SignedTokens, type VerifyingKeys } from "./signed-tokens.ts";

export type Verification<C = Claims> =
  /** `audiences`: the wanted ones that the token has, in the wanted order. */
  | { readonly valid: true; readonly claims: C; readonly audiences: readonly string[] }
  | { readonly valid: false; readonly refusal: TokenRefusal };

export interface VerifierOptions {
  readonly keys: VerifyingKeys;
  readonly issuers: readonly string[];
  /** What a token without audiences counts as having. */
  readonly apiAudiences: readonly string[];
  readonly live: LiveObjects;
  readonly clock: Clock;
}

/** The tolerance on a token's times, and after the deletionTimestamp of an object that it is bound to. */
export const LEEWAY_MS = MINUTE;

/** It caches valid signatures, but checks the times and the bound objects at each use. */
export class TokenVerifier {
  readonly #options: VerifierOptions;
  readonly #signed: SignedTokens<Claims>;

  constructor(options: VerifierOptions) {
    this.#options = options;
    const { keys, issuers, live } = options;
    this.#signed = new SignedTokens({ keys, issuers, inUse: () => live.count("Pod"), parse: parseClaims });
  }

  verify(token: string, wanted: readonly string[]): Verification {
    const signed = this.#signed.open(token);
    if ("code" in signed) return { valid: false, refusal: signed };
    const now = this.#options.clock.now();
    const result = checkRegisteredClaims(signed.claims, wanted, this.#options.apiAudiences, now);
    const refusal = result.valid && this.#checkObjects(signed.claims, now);
    return refusal ? { valid: false, refusal } : result;
  }

  #checkObjects({ namespace, account, secret, pod, node }: Claims, now: number): TokenRefusal | undefined {
    return (
      this.#checkObject("ServiceAccount", namespace, account, now) ??
      this.#checkObject("Secret", namespace, secret, now) ??
      // In a pod-bound token the node claim is informational, so the Node is not looked up.
      (pod ? this.#checkObject("Pod", namespace, pod, now) : this.#checkObject("Node", "", node, now))
    );
  }

  #checkObject(
    kind: BoundKind,
    namespace: string,
    claimed: Reference | undefined,
    now: number,
  ): TokenRefusal | undefined {
    if (!claimed) return undefined;
    const { name, uid } = claimed;
    const object = this.#options.live.find(kind, namespace, name);
    if (!object) return { code: "object-gone", kind, namespace, name };
    // An object made again under the same name must not revive its predecessor's tokens.
    if (object.uid !== uid) return { code: "object-replaced", kind, namespace, name };
    const deleted = object.deletion !== undefined && object.deletion < now - LEEWAY_MS;
    return deleted ? { code: "object-deleted", kind, namespace, name } : undefined;
  }
}

/** Checks the audiences and the times. */
export function checkRegisteredClaims<C extends RegisteredClaims>(
  claims: C,
  wanted: readonly string[],
  apiAudiences: readonly string[],
  now: number,
): Verification<C> {
  const tokenAudiences = claims.audiences.size > 0 ? claims.audiences : new Set(apiAudiences);
  const audiences = wanted.filter((audience) => tokenAudiences.has(audience));
  if (audiences.length === 0)
    return { valid: false, refusal: { code: "wrong-audience", audiences: [...tokenAudiences] } };
  const refusal = checkTimes(claims, now);
  return refusal ? { valid: false, refusal } : { valid: true, claims, audiences };
}

export function checkTimes({ expires, notBefore, issued }: RegisteredClaims, now: number): TokenRefusal | undefined {
  if (expires !== undefined && expires < now - LEEWAY_MS) return { code: "expired", time: expires };
  if (notBefore !== undefined && notBefore > now + LEEWAY_MS) return { code: "not-yet-valid", time: notBefore };
  if (issued !== undefined && issued > now + LEEWAY_MS) return { code: "issued-in-future", time: issued };
  return undefined;
}
