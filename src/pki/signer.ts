// A private key in the form in which the X.509 library signs with it.
import { createPrivateKey, type KeyObject, type webcrypto } from "node:crypto";
import { UsageError } from "../base/usage-error.ts";

export interface X509Signer {
  readonly signingKey: webcrypto.CryptoKey;
  readonly signingAlgorithm: webcrypto.Algorithm;
}

/** By the key's curve, or else its type. */
const ALGORITHMS = new Map([
  ["rsa", { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }],
  ["ed25519", { name: "Ed25519" }],
  ["prime256v1", { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" }],
  ["secp384r1", { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" }],
  ["secp521r1", { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" }],
]);

export function canSignCertificates(pem: string): boolean {
  return algorithmOf(createPrivateKey(pem)) !== undefined;
}

function algorithmOf(key: KeyObject): webcrypto.Algorithm | undefined {
  return ALGORITHMS.get(key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? "");
}

export async function importSigner(pem: string): Promise<X509Signer> {
  const key = createPrivateKey(pem);
  const algorithm = algorithmOf(key);
  if (!algorithm)
    throw new UsageError("the key of a certificate authority must be RSA, Ed25519, P-256, P-384 or P-521");
  const der = key.export({ type: "pkcs8", format: "der" });
  const signingKey = await crypto.subtle.importKey("pkcs8", der, algorithm, false, ["sign"]);
  return { signingKey, signingAlgorithm: algorithm };
}
