// The generated CA of kubelets' serving certificates. It is a root of its own, so that the server's clients trust none
// of them, whatever names they have and whatever names the server is given later.
import { createECDH, createHash, createPrivateKey, hkdfSync, X509Certificate } from "node:crypto";
import { validityOf } from "./certificate.ts";
import { certifyAuthority, type KeyPair } from "./issue.ts";

/** Part of the stored formats: another label would give another CA. */
const LABEL = "kubevouch kubelet-serving CA 1";
const P256_ORDER = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;

/**
 * Derives a P-256 key, in PEM form, from the main CA's. Every replica and every restore thus has the same one, and
 * there is no further secret to store. It tells nothing of the main key.
 */
export function deriveKubeletServingKey(main: KeyPair): string {
  const secret = Buffer.from(createPrivateKey(main.key).export({ format: "jwk" }).d as string, "base64url");
  // The 16 extra bytes make the bias of the reduction negligible.
  const random = BigInt(`0x${Buffer.from(hkdfSync("sha256", secret, "", LABEL, 48)).toString("hex")}`);
  const scalar = Buffer.from(((random % (P256_ORDER - 1n)) + 1n).toString(16).padStart(64, "0"), "hex");
  const curve = createECDH("prime256v1");
  curve.setPrivateKey(scalar);
  const point = curve.getPublicKey();
  const [d, x, y] = [scalar, point.subarray(1, 33), point.subarray(33)].map((bytes) => bytes.toString("base64url"));
  const key = createPrivateKey({ format: "jwk", key: { kty: "EC", crv: "P-256", d, x, y } });
  return key.export({ type: "pkcs8", format: "pem" }).toString();
}

/** Each call gives the same name, key and dates, so any of its certificates verifies what another has signed. */
export function certifyKubeletServingKey(key: string, main: KeyPair): Promise<string> {
  const certificate = new X509Certificate(main.cert);
  const spki = certificate.publicKey.export({ type: "spki", format: "der" });
  const suffix = createHash("sha256").update(spki).digest("hex").slice(0, 8);
  return certifyAuthority(key, `kubevouch-kubelet-serving-ca-${suffix}`, validityOf(certificate));
}
