// A certificate's id is the hash of all its bytes, and whoever has the certificate can rewrite the signature
// without the issuer's key. So a revocation must cover the ids of all the forms that verify. Other differences in
// encoding are gone once OpenSSL has read the certificate.
import { createHash, generateKeyPairSync, type KeyObject, type X509Certificate } from "node:crypto";
import { asn1, contentOf, encodeDer, encodeSequence, parseDer } from "../pki/asn1.ts";
import { certificateId } from "../pki/certificate.ts";

const ECDSA = "1.2.840.10045.4.";
const RSA_PSS = "1.2.840.113549.1.1.10";
/** The curves that kube-apiserver accepts, smallest first. */
const USUAL_CURVES = ["secp224r1", "prime256v1", "secp384r1", "secp521r1"];
/** Only one signature in 2^64 starts with more zero bytes. */
const MAX_LEADING_ZEROS = 8;

const orders = new Map<string, bigint>();

/** The certificate's own id comes first. If `issuers` lacks its issuer, the signature's size tells the curve. */
export function equivalentCertificateIds(
  certificate: X509Certificate,
  issuers: readonly X509Certificate[] = [],
): string[] {
  const { RawSequence, schema, x509 } = asn1();
  const [signedPart = null, algorithm = null, bits] = parseDer(certificate.raw, RawSequence);
  const own = Buffer.from(parseDer(bits, schema.BitString).value);
  const issuer = (): KeyObject | undefined => issuers.find(({ publicKey }) => certificate.verify(publicKey))?.publicKey;
  const ids = otherSignatures(parseDer(algorithm, x509.AlgorithmIdentifier).algorithm, own, issuer).map((signature) => {
    const form = encodeSequence([signedPart, algorithm, encodeDer(new schema.BitString(signature))]);
    return `X509SHA256=${createHash("sha256").update(form).digest("hex")}`;
  });
  return [...new Set([certificateId(certificate), ...ids])];
}

function otherSignatures(algorithm: string, signature: Buffer, issuer: () => KeyObject | undefined): Buffer[] {
  if (algorithm.startsWith(ECDSA)) return ecdsaTwins(signature, issuer());
  const key = algorithm === RSA_PSS ? issuer() : undefined;
  return key ? pssPaddings(signature, key) : [];
}

/** Where (r, s) is valid, so is (r, n − s). */
function ecdsaTwins(signature: Buffer, issuer: KeyObject | undefined): Buffer[] {
  const { EcdsaSignature } = asn1();
  const parsed = parseDer(signature, EcdsaSignature);
  const [r, s] = [toBigInt(Buffer.from(parsed.r)), toBigInt(Buffer.from(parsed.s))];
  const n = issuer ? orderOfKey(issuer) : USUAL_CURVES.map(orderOfCurve).find((order) => r < order && s < order);
  if (!n || s >= n) return [];
  return [encodeDer(Object.assign(new EcdsaSignature(), { r: integerContent(r), s: integerContent(n - s) }))];
}

/** OpenSSL accepts a PSS signature with or without the zero bytes at its start. */
function pssPaddings(signature: Buffer, issuer: KeyObject): Buffer[] {
  const bare = toBytes(toBigInt(signature));
  const zeros = Math.ceil((issuer.asymmetricKeyDetails?.modulusLength ?? 0) / 8) - bare.length;
  const length = Math.min(zeros, MAX_LEADING_ZEROS) + 1;
  return Array.from({ length }, (_, count) => Buffer.concat([Buffer.alloc(count), bare]));
}

function orderOfKey(key: KeyObject): bigint {
  const curve = key.asymmetricKeyDetails?.namedCurve;
  return curve ? orderOfCurve(curve) : statedOrder(key.export({ type: "spki", format: "der" }));
}

/** node:crypto tells a curve's order only inside a key that spells its parameters out. */
function orderOfCurve(namedCurve: string): bigint {
  let order = orders.get(namedCurve);
  if (order === undefined) {
    const { publicKey } = generateKeyPairSync("ec", { namedCurve, paramEncoding: "explicit" });
    order = statedOrder(publicKey.export({ type: "spki", format: "der" }));
    orders.set(namedCurve, order);
  }
  return order;
}

function statedOrder(publicKeyInfo: Buffer): bigint {
  const { RawSequence, x509 } = asn1();
  const { parameters } = parseDer(publicKeyInfo, x509.SubjectPublicKeyInfo).algorithm;
  const order = parseDer(parameters, RawSequence)[4];
  if (!order) throw new Error("the key does not state the order of its curve");
  return toBigInt(contentOf(order));
}

function toBigInt(bytes: Buffer): bigint {
  return BigInt(`0x0${bytes.toString("hex")}`);
}

function toBytes(number: bigint): Buffer {
  const hex = number.toString(16);
  return Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, "hex");
}

/** A leading zero keeps a number whose first bit is set from being negative. */
function integerContent(number: bigint): ArrayBuffer {
  const bytes = toBytes(number);
  return Uint8Array.from(bytes.readUInt8(0) < 0x80 ? bytes : [0, ...bytes]).buffer;
}
