import { hash } from "node:crypto";
import { type Clock, MINUTE } from "../model/clock.ts";
import { type Claims, parseClaims, type Reference } from "./claims.ts";
import { parseJwt } from "./jwt.ts";
import type { KeyRing } from "./key-ring.ts";
import type { BoundKind, LiveObjects } from "./live-objects.ts";
import { RecentMap } from "./recent-map.ts";
import type { Refusal } from "./refusal.ts";

export type Verification =
  /** `audiences`: the wanted ones that the token has, in the wanted order. */
  | { readonly valid: true; readonly claims: Claims; readonly audiences: readonly string[] }
  | { readonly valid: false; readonly refusal: Refusal };

export interface VerifierOptions {
  readonly keys: Pick<KeyRing, "holds" | "signerOf">;
  readonly issuers: readonly string[];
  /** What a token without audiences counts as having. */
  readonly apiAudiences: readonly string[];
  readonly live: LiveObjects;
  readonly clock: Clock;
}

interface Signed {
  readonly keyId: string;
  readonly claims: Claims;
}

/** Allowed on a token's times, and after the deletion time of an object that it depends on. */
const LEEWAY = MINUTE;
const CACHED_TOKENS = 20_000;
const LONGEST_CACHED_TOKEN = 2048;

/** Checks service account tokens. It remembers good signatures, and looks up all that can change at each use. */
export class TokenVerifier {
  readonly #options: VerifierOptions;
  readonly #apiAudiences: ReadonlySet<string>;
  /** By the token's hash, so that the heap holds no credentials. */
  readonly #checked = new RecentMap<Signed>(CACHED_TOKENS);

  constructor(options: VerifierOptions) {
    this.#options = options;
    this.#apiAudiences = new Set(options.apiAudiences);
  }

  verify(token: string, wanted: readonly string[]): Verification {
    const signed = this.#recallOrCheck(token);
    if ("code" in signed) return { valid: false, refusal: signed };
    const { claims } = signed;
    const held = claims.audiences.size > 0 ? claims.audiences : this.#apiAudiences;
    const audiences = wanted.filter((audience) => held.has(audience));
    if (audiences.length === 0) return { valid: false, refusal: { code: "wrong-audience", audiences: [...held] } };
    const now = this.#options.clock.now();
    const refusal = checkTimes(claims, now) ?? this.#checkObjects(claims, now);
    return refusal ? { valid: false, refusal } : { valid: true, claims, audiences };
  }

  #recallOrCheck(token: string): Signed | Refusal {
    if (token.length > LONGEST_CACHED_TOKEN) return this.#checkSignature(token);
    const digest = hash("sha256", token, "base64");
    const known = this.#checked.get(digest);
    if (known && this.#options.keys.holds(known.keyId)) return known;
    const signed = this.#checkSignature(token);
    if ("claims" in signed) this.#checked.set(digest, signed);
    return signed;
  }

  #checkSignature(token: string): Signed | Refusal {
    const { keys, issuers } = this.#options;
    const jwt = parseJwt(token);
    if (!jwt || !issuers.some((issuer) => issuer === jwt.payload.iss)) return { code: "foreign" };
    if (jwt.critical) return { code: "critical-header" };
    if (jwt.keyId !== "" && !keys.holds(jwt.keyId)) return { code: "unknown-key" };
    const key = keys.signerOf(jwt);
    if (!key) return { code: "bad-signature" };
    const claims = parseClaims(jwt.payload);
    return "malformed" in claims ? { code: "malformed-claim", claim: claims.malformed } : { keyId: key.id, claims };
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

function checkTimes({ expires, notBefore, issued }: Claims, now: number): Refusal | undefined {
  if (expires !== undefined && expires < now - LEEWAY) return { code: "expired", time: expires };
  if (notBefore !== undefined && notBefore > now + LEEWAY) return { code: "not-yet-valid", time: notBefore };
  if (issued !== undefined && issued > now + LEEWAY) return { code: "issued-in-future", time: issued };
  return undefined;
}
