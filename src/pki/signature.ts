// Signature algorithms, and the check of a signing request's signature, which node:crypto lacks.
import { constants, createPublicKey, verify } from "node:crypto";
import type { AlgorithmIdentifier } from "@peculiar/asn1-x509";
import { asn1, contentOf, parseDer } from "./asn1.ts";

interface SignatureScheme {
  readonly keyType: string;
  readonly hash: string | null;
  readonly padding?: number;
}

/** SHA-1 will do for a request, whose signature shows that its author holds the key, and vouches for nothing. */
const SCHEMES = new Map<string, SignatureScheme>([
  ["1.2.840.113549.1.1.5", { keyType: "rsa", hash: "sha1" }],
  ["1.2.840.113549.1.1.11", { keyType: "rsa", hash: "sha256" }],
  ["1.2.840.113549.1.1.12", { keyType: "rsa", hash: "sha384" }],
  ["1.2.840.113549.1.1.13", { keyType: "rsa", hash: "sha512" }],
  ["1.2.840.10045.4.1", { keyType: "ec", hash: "sha1" }],
  ["1.2.840.10045.4.3.2", { keyType: "ec", hash: "sha256" }],
  ["1.2.840.10045.4.3.3", { keyType: "ec", hash: "sha384" }],
  ["1.2.840.10045.4.3.4", { keyType: "ec", hash: "sha512" }],
  ["1.3.101.112", { keyType: "ed25519", hash: null }],
]);
const RSA_PSS = "1.2.840.113549.1.1.10";
const PSS_HASH_TAG = 0xa0;
const PSS_HASHES = new Map([
  ["2.16.840.1.101.3.4.2.1", "sha256"],
  ["2.16.840.1.101.3.4.2.2", "sha384"],
  ["2.16.840.1.101.3.4.2.3", "sha512"],
]);
const CURVES = ["secp224r1", "prime256v1", "secp384r1", "secp521r1"];
const MIN_RSA_BITS = 1024;

/** False also for a key or an algorithm that is malformed, weak or unknown. */
export function isSignedBy(spki: Buffer, data: Buffer, algorithm: AlgorithmIdentifier, signature: Buffer): boolean {
  try {
    const key = createPublicKey({ key: spki, format: "der", type: "spki" });
    const scheme = findSignatureScheme(algorithm);
    const { namedCurve = "", modulusLength = MIN_RSA_BITS } = key.asymmetricKeyDetails ?? {};
    if (!scheme || scheme.keyType !== key.asymmetricKeyType || modulusLength < MIN_RSA_BITS) return false;
    if (scheme.keyType === "ec" && !CURVES.includes(namedCurve)) return false;
    return verify(scheme.hash, data, { key, padding: scheme.padding }, signature);
  } catch {
    return false;
  }
}

/** Undefined for an unknown algorithm. */
export function findSignatureScheme({ algorithm, parameters }: AlgorithmIdentifier): SignatureScheme | undefined {
  if (algorithm !== RSA_PSS) return SCHEMES.get(algorithm);
  const hash = PSS_HASHES.get(parsePssHash(parameters) ?? "");
  return hash ? { keyType: "rsa", hash, padding: constants.RSA_PKCS1_PSS_PADDING } : undefined;
}

/** Undefined where the parameters name none, which means SHA-1. */
function parsePssHash(parameters: ArrayBuffer | null | undefined): string | undefined {
  const { RawSequence, x509 } = asn1();
  const [field] = parseDer(parameters, RawSequence);
  if (!field || new Uint8Array(field)[0] !== PSS_HASH_TAG) return undefined;
  return parseDer(contentOf(field), x509.AlgorithmIdentifier).algorithm;
}
