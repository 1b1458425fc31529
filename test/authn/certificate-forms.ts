// Rewrites a certificate's signature, as its holder can. It shares no arithmetic with the product.
import { createHash } from "node:crypto";
import { membersOf, soleElement } from "../support/der.ts";

const ORDERS = {
  "P-256": 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n,
  "P-384": 0xffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973n,
  secp256k1: 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n,
};

export function der(tag, ...parts) {
  const content = Buffer.concat(parts);
  const { length } = content;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.of(tag, ...size), content]);
}

export const bytesOf = (pem) => Buffer.from(String(pem).replace(/-----.*-----/g, ""), "base64");
const pemOf = (bytes) =>
  `-----BEGIN CERTIFICATE-----\n${bytes.toString("base64").replace(/.{64}(?=.)/g, "$&\n")}\n-----END CERTIFICATE-----\n`;
export const idOf = (pem) => `X509SHA256=${createHash("sha256").update(bytesOf(pem)).digest("hex")}`;

/** `rewrite` gets the signature, and gives all that follows the algorithm. */
export function resigned(pem, rewrite) {
  const [body, algorithm, bits] = membersOf(soleElement(bytesOf(pem)));
  return pemOf(der(0x30, der(0x30, body.content), der(0x30, algorithm.content), rewrite(bits.content.subarray(1))));
}

export const bitString = (bytes) => der(3, Buffer.of(0), bytes);

export function twinOf(pem, curve = "P-256") {
  return resigned(pem, (signature) => {
    const [r, s] = membersOf(soleElement(signature));
    let hex = (ORDERS[curve] - BigInt(`0x${s.content.toString("hex")}`)).toString(16);
    hex = hex.length % 2 ? `0${hex}` : hex.replace(/^[89a-f]/, "00$&");
    return bitString(der(0x30, der(2, r.content), der(2, Buffer.from(hex, "hex"))));
  });
}
