import { hash } from "node:crypto";
import { Cache } from "../base/cache.ts";
import type { JsonObject } from "../base/json.ts";
import type { Malformed } from "./claims.ts";
import { parseJwt } from "./jwt.ts";
import type { KeyRing } from "./key-ring.ts";
import type { Refusal } from "./refusal.ts";

export type VerifyingKeys = Pick<KeyRing, "holds" | "signerOf">;

interface Options<C> {
  readonly keys: VerifyingKeys;
  readonly issuers: readonly string[];
  /** How many tokens are expected to be in use. The cache has room for these beside its fixed size. */
  readonly inUse?: () => number;
  parse(payload: JsonObject): C | Malformed;
}

interface Signed<C> {
  readonly keyId: string;
  readonly digest: string;
  readonly claims: C;
}

const CACHED_TOKENS = 20_000;
const LONGEST_CACHED_TOKEN = 2048;

/** Tokens are kept and compared by hash, so that the heap holds no credentials. */
export function digestOf(token: string | Buffer): string {
  return hash("sha256", token, "base64");
}

/** Checks a token's issuer and signature, and remembers a good one for as long as its key is held. */
export class SignedTokens<C extends object> {
  readonly #options: Options<C>;
  readonly #checked = new Cache<Signed<C>>(() => CACHED_TOKENS + 2 * (this.#options.inUse?.() ?? 0));

  constructor(options: Options<C>) {
    this.#options = options;
  }

  open(token: string): Signed<C> | Refusal {
    const digest = digestOf(token);
    const known = this.#checked.get(digest);
    if (known && this.#options.keys.holds(known.keyId)) return known;
    const signed = this.#check(token, digest);
    if ("claims" in signed && token.length <= LONGEST_CACHED_TOKEN) this.#checked.set(digest, signed);
    return signed;
  }

  #check(token: string, digest: string): Signed<C> | Refusal {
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
