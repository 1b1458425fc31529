// Verifies a token's issuer and signature, and caches the result.
import { hash } from "node:crypto";
import { Cache } from "../base/cache.ts";
import type { JsonObject } from "../base/json.ts";
import type { Malformed } from "./claims.ts";
import { parseJwt } from "./jwt.ts";
import type { KeyRing } from "./key-ring.ts";
import type { TokenRefusal } from "./refusal.ts";

export type VerifyingKeys = Pick<KeyRing, "holds" | "signerOf">;

interface Options<C> {
  readonly keys: VerifyingKeys;
  readonly issuers: readonly string[];
  /** How many tokens are expected to be in use. The cache grows by two entries for each. */
  readonly inUse?: () => number;
  parse(payload: JsonObject): C | Malformed;
}

interface Signed<C> {
  readonly keyId: string;
  readonly digest: string;
  readonly claims: C;
}

const BASE_CACHE_ENTRIES = 20_000;
const MAX_CACHED_TOKEN_LENGTH = 2048;

/** Tokens are kept and compared by hash, so that the heap holds no credentials. */
export function hashToken(token: string | Buffer): string {
  return hash("sha256", token, "base64");
}

/** A cached token counts only while the key that signed it is still in the key ring. */
export class SignedTokens<C extends object> {
  readonly #options: Options<C>;
  readonly #verified = new Cache<Signed<C>>(() => BASE_CACHE_ENTRIES + 2 * (this.#options.inUse?.() ?? 0));

  constructor(options: Options<C>) {
    this.#options = options;
  }

  open(token: string): Signed<C> | TokenRefusal {
    const digest = hashToken(token);
    const cached = this.#verified.get(digest);
    if (cached && this.#options.keys.holds(cached.keyId)) return cached;
    const signed = this.#verify(token, digest);
    if ("claims" in signed && token.length <= MAX_CACHED_TOKEN_LENGTH) this.#verified.set(digest, signed);
    return signed;
  }

  #verify(token: string, digest: string): Signed<C> | TokenRefusal {
    const { keys, issuers, parse } = this.#options;
    const jwt = parseJwt(token);
    if (!jwt || !issuers.some((issuer) => issuer === jwt.payload.iss)) return { code: "foreign" };
    if (jwt.critical) return { code: "critical-header" };
    if (jwt.keyId !== "" && !keys.holds(jwt.keyId)) return { code: "unknown-key" };
    const key = keys.signerOf(jwt);
    if (!key) return { code: "bad-signature" };
    const claims = parse(jwt.payload);
    if ("malformed" in claims) return { code: "malformed-claim", claim: claims.malformed };
    return { keyId: key.id, digest, claims };
  }
}
