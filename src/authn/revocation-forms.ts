// A certificate's id is the hash of all its bytes, and its holder can rewrite the signature without the issuer's key.
// These are the ids of all the forms that verify. Other differences in encoding are gone once OpenSSL has read it.
import { createHash, generateKeyPairSync, type KeyObject, type X509Certificate } from "node:crypto";
import { certificateId } from "../pki/certificate.ts";
import { contentOf, encode, membersOf, oidOf, soleElement, TAG } from "../pki/der.ts";

const ECDSA = "1.2.840.10045.4.";
const RSA_PSS = "1.2.840.113549.1.1.10";
/** The curves that kube-apiserver accepts, smallest first. */
const USUAL_CURVES = ["secp224r1", "prime256v1", "secp384r1", "secp521r1"];
/** One signature in 2^64 starts with more. */
const MOST_LEADING_ZEROS = 8;

const orders = new Map<string, bigint>();

/** Its own id comes first. Without its issuer among `issuers`, the size of the signature tells the issuer's curve. */
export function idsOfAllForms(certificate: X509Certificate, issuers: readonly X509Certificate[] = []): string[] {
  const whole = soleElement(certificate.raw);
  const [, algorithm, bits] = membersOf(whole);
  const value = contentOf(bits, TAG.bits);
  const head = whole.content.subarray(0, -encode(TAG.bits, value).length);
  const issuer = (): KeyObject | undefined => issuers.find(({ publicKey }) => certificate.verify(publicKey))?.publicKey;
  const ids = otherSignatures(oidOf(membersOf(algorithm)[0]), value.subarray(1), issuer).map((signature) => {
    const form = encode(TAG.sequence, head, encode(TAG.bits, Buffer.of(0), signature));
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
  const [r = 0n, s = 0n] = membersOf(soleElement(signature)).map((each) => numberOf(contentOf(each, TAG.integer)));
  const n = issuer ? orderOfKey(issuer) : USUAL_CURVES.map(orderOfCurve).find((order) => r < order && s < order);
  return n && s < n ? [encode(TAG.sequence, integer(r), integer(n - s))] : [];
}

/** OpenSSL accepts a PSS signature with or without the zero bytes at its start. */
function pssPaddings(signature: Buffer, issuer: KeyObject): Buffer[] {
  const bare = bytesOf(numberOf(signature));
  const zeros = Math.ceil((issuer.asymmetricKeyDetails?.modulusLength ?? 0) / 8) - bare.length;
  const length = Math.min(zeros, MOST_LEADING_ZEROS) + 1;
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
  const [, parameters] = membersOf(membersOf(soleElement(publicKeyInfo))[0]);
  return numberOf(contentOf(membersOf(parameters)[4], TAG.integer));
}

function numberOf(bytes: Buffer): bigint {
  return BigInt(`0x0${bytes.toString("hex")}`);
}

function bytesOf(number: bigint): Buffer {
  const hex = number.toString(16);
  return Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, "hex");
}

function integer(number: bigint): Buffer {
  const bytes = bytesOf(number);
  return encode(TAG.integer, Buffer.alloc(bytes.readUInt8(0) >> 7), bytes);
}
