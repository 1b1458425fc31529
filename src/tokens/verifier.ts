import { type Clock, MINUTE } from "../base/clock.ts";
import { type Claims, type Limits, parseClaims, type Reference } from "./claims.ts";
import type { BoundKind, LiveObjects } from "./live-objects.ts";
import type { Refusal } from "./refusal.ts";
import { SignedTokens, type VerifyingKeys } from "./signed-tokens.ts";

export type Verification<C = Claims> =
  /** `audiences`: the wanted ones that the token has, in the wanted order. */
  | { readonly valid: true; readonly claims: C; readonly audiences: readonly string[] }
  | { readonly valid: false; readonly refusal: Refusal };

export interface VerifierOptions {
  readonly keys: VerifyingKeys;
  readonly issuers: readonly string[];
  /** What a token without audiences counts as having. */
  readonly apiAudiences: readonly string[];
  readonly live: LiveObjects;
  readonly clock: Clock;
}

/** Allowed on a token's times, and after the deletion time of an object that it depends on. */
export const LEEWAY = MINUTE;

/** Checks service account tokens. It remembers good signatures, and looks up all that can change at each use. */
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
    const result = withinLimits(signed.claims, wanted, this.#options.apiAudiences, now);
    const refusal = result.valid && this.#checkObjects(signed.claims, now);
    return refusal ? { valid: false, refusal } : result;
  }

  #checkObjects({ namespace, account, secret, pod, node }: Claims, now: number): Refusal | undefined {
    return (
      this.#checkObject("ServiceAccount", namespace, account, now) ??
      this.#checkObject("Secret", namespace, secret, now) ??
      // Beside a pod, the node only says where the pod ran.
      (pod ? this.#checkObject("Pod", namespace, pod, now) : this.#checkObject("Node", "", node, now))
    );
  }

  #checkObject(kind: BoundKind, namespace: string, claimed: Reference | undefined, now: number): Refusal | undefined {
    if (!claimed) return undefined;
    const { name, uid } = claimed;
    const object = this.#options.live.find(kind, namespace, name);
    if (!object) return { code: "object-gone", kind, namespace, name };
    // An object made again under the same name must not revive its predecessor's tokens.
    if (object.uid !== uid) return { code: "object-replaced", kind, namespace, name };
    const deleted = object.deletion !== undefined && object.deletion < now - LEEWAY;
    return deleted ? { code: "object-deleted", kind, namespace, name } : undefined;
  }
}

/** Checks the audiences and the times. */
export function withinLimits<C extends Limits>(
  claims: C,
  wanted: readonly string[],
  apiAudiences: readonly string[],
  now: number,
): Verification<C> {
  const held = claims.audiences.size > 0 ? claims.audiences : new Set(apiAudiences);
  const audiences = wanted.filter((audience) => held.has(audience));
  if (audiences.length === 0) return { valid: false, refusal: { code: "wrong-audience", audiences: [...held] } };
  const refusal = checkTimes(claims, now);
  return refusal ? { valid: false, refusal } : { valid: true, claims, audiences };
}

export function checkTimes({ expires, notBefore, issued }: Limits, now: number): Refusal | undefined {
  if (expires !== undefined && expires < now - LEEWAY) return { code: "expired", time: expires };
  if (notBefore !== undefined && notBefore > now + LEEWAY) return { code: "not-yet-valid", time: notBefore };
  if (issued !== undefined && issued > now + LEEWAY) return { code: "issued-in-future", time: issued };
  return undefined;
}
