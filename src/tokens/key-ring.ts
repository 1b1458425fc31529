// The keys that sign and verify ServiceAccount tokens.
// Upstream: k8s.io/kubernetes/pkg/serviceaccount/jwt.go.
import { constants, createHash, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { availableParallelism } from "node:os";
import { promisify } from "node:util";
import { UsageError } from "../base/usage-error.ts";
import { readPrivateKey, readPublicKeys } from "../pki/files.ts";
import { encodeSegment, encodeUniqueSegment, type Jwt } from "./jwt.ts";

export interface VerifyingKey {
  /** The `kid`: the SHA-256 of the public key's SPKI, in base64url. */
  readonly id: string;
  readonly algorithm: string;
  readonly publicKey: KeyObject;
}

const SUPPORTED_KEYS = "RSA of 1024 bits or more, P-256, P-384 or P-521";
const CURVE_ALGORITHMS = new Map([
  ["prime256v1", "ES256"],
  ["secp384r1", "ES384"],
  ["secp521r1", "ES512"],
]);
const RSA_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"];
const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: constants.RSA_PSS_SALTLEN_AUTO };

const HAS_ONE_CORE = availableParallelism() === 1;
const signInThreadPool = promisify(sign);

/** A token's claims. `exp` is in seconds, and only a legacy token has none. */
export type Payload = Readonly<Record<string, unknown>> & { readonly exp?: number };

export interface Signer {
  /** Resolves to a compact JWT. No two legacy tokens are alike, so a Secret made again does not revive an old one. */
  sign(claims: Payload): Promise<string>;
}

interface RingKeys {
  readonly signing: KeyObject;
  readonly verifying: readonly KeyObject[];
}

interface PreparedKeys {
  readonly signing: KeyObject;
  readonly own: VerifyingKey;
  readonly header: string;
  readonly verifying: ReadonlyMap<string, VerifyingKey>;
}

/** The key that signs tokens and those that verify them. With no verifying keys, the signing key verifies. */
export class KeyRing implements Signer {
  #keys: PreparedKeys;

  constructor(keys: RingKeys) {
    this.#keys = prepareKeys(keys);
  }

  get signingKey(): VerifyingKey {
    return this.#keys.own;
  }

  get verifying(): readonly VerifyingKey[] {
    return [...this.#keys.verifying.values()];
  }

  replace(keys: RingKeys): void {
    this.#keys = prepareKeys(keys);
  }

  /** Signs off the main thread, but for ES256 on one core: that is so quick that the hand-over would only cost. */
  async sign(claims: Payload): Promise<string> {
    const { signing, own, header } = this.#keys;
    const signed = `${header}.${claims.exp === undefined ? encodeUniqueSegment(claims) : encodeSegment(claims)}`;
    const signWith = own.algorithm === "ES256" && HAS_ONE_CORE ? sign : signInThreadPool;
    const key = { key: signing, dsaEncoding: "ieee-p1363" } as const;
    const signature = await signWith(hashOf(own.algorithm), Buffer.from(signed), key);
    return `${signed}.${signature.toString("base64url")}`;
  }

  holds(keyId: string): boolean {
    return this.#keys.verifying.has(keyId);
  }

  /** The key that made the signature. A `kid` narrows the search; nothing in the token can widen it. */
  signerOf(jwt: Jwt): VerifyingKey | undefined {
    return this.verifying.find((key) => (jwt.keyId === "" || jwt.keyId === key.id) && hasSigned(key, jwt));
  }
}

export function readSigningKey(path: string): KeyObject {
  const key = readPrivateKey(path);
  if (!algorithmOf(key)) throw new UsageError(`the key in ${path} cannot sign tokens: it must be ${SUPPORTED_KEYS}`);
  return key;
}

/** Keys of other kinds, such as that of a certificate in the same bundle, are left out. */
export function readVerifyingKeys(path: string): KeyObject[] {
  const keys = readPublicKeys(path).filter(algorithmOf);
  if (keys.length === 0) throw new UsageError(`no key in ${path} can verify tokens: one must be ${SUPPORTED_KEYS}`);
  return keys;
}

export function keyIdOf(key: KeyObject): string {
  return toVerifyingKey(key).id;
}

function prepareKeys({ signing, verifying }: RingKeys): PreparedKeys {
  const own = toVerifyingKey(signing);
  const keys = verifying.length > 0 ? verifying.map(toVerifyingKey) : [own];
  const header = encodeSegment({ alg: own.algorithm, kid: own.id });
  return { signing, own, header, verifying: new Map(keys.map((key) => [key.id, key])) };
}

function toVerifyingKey(key: KeyObject): VerifyingKey {
  const algorithm = algorithmOf(key);
  if (!algorithm) throw new UsageError(`a key for tokens must be ${SUPPORTED_KEYS}`);
  const publicKey = key.type === "public" ? key : createPublicKey(key);
  const spki = publicKey.export({ type: "spki", format: "der" });
  return { id: createHash("sha256").update(spki).digest("base64url"), algorithm, publicKey };
}

export function algorithmOf(key: KeyObject): string | undefined {
  const { modulusLength = 0, namedCurve = "" } = key.asymmetricKeyDetails ?? {};
  return key.asymmetricKeyType === "rsa" && modulusLength >= 1024 ? "RS256" : CURVE_ALGORITHMS.get(namedCurve);
}

/** The key decides which algorithms are possible, so `none` and HMAC with a public key never are. */
export function hasSigned(key: VerifyingKey, { algorithm, signed, signature }: Jwt): boolean {
  if (!(key.algorithm === "RS256" ? RSA_ALGORITHMS : [key.algorithm]).includes(algorithm)) return false;
  const options = { key: key.publicKey, dsaEncoding: "ieee-p1363" as const, ...(algorithm.startsWith("PS") && PSS) };
  return verify(hashOf(algorithm), Buffer.from(signed), options, signature);
}

function hashOf(algorithm: string): string {
  return `sha${algorithm.slice(2)}`;
}
