import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { equivalentCertificateIds } from "../../src/authn/revocation-forms.ts";
import { asn1, encodeText, parseDer } from "../../src/pki/asn1.ts";
import { parseCertificate } from "../../src/pki/certificate.ts";
import { checkClientChain } from "../../src/pki/chain.ts";
import { parseSubject } from "../../src/pki/subject.ts";
import { encode } from "../support/der.ts";

const { BasicConstraints, ExtendedKeyUsage, Extension, Name } = asn1().x509;
const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

test("reads each root that Node.js trusts, and finds the common name that OpenSSL finds", { timeout: 60_000 }, () => {
  for (const x509 of rootCertificates.map((pem) => new X509Certificate(pem))) {
    const { subject, rawSubject } = parseCertificate(x509);
    expect(subject.commonName).toBe([x509.toLegacyObject().subject.CN ?? ""].flat().at(-1));
    expect(x509.raw.includes(rawSubject)).toBe(true);
  }
});

test("reads a default that is written out", () => {
  expect(parseDer(hex("3006 0101ff 020100"), BasicConstraints)).toMatchObject({ cA: true, pathLenConstraint: 0 });
  expect(parseDer(hex("3003 010100"), BasicConstraints).cA).toBe(false);
  expect(parseDer(hex("300c 0603551d13 010100 04023000"), Extension).critical).toBe(false);
});

test.each([
  ["trailing bytes", "3003 0101ff 00", BasicConstraints],
  ["trailing bytes after a written default", "3003 010100 0500", BasicConstraints],
  ["an indefinite length", "3080 0101ff 0000", BasicConstraints],
  ["a member that outgrows its parent", "3002 0101ff", BasicConstraints],
  ["a path length of another type", "3006 0101ff 040100", BasicConstraints],
  ["a second boolean", "3006 0101ff 010100", BasicConstraints],
  ["TRUE after FALSE", "3006 010100 0101ff", BasicConstraints],
  ["another tag for a sequence", "a003 0101ff", BasicConstraints],
  ["a padded identifier", "3006 0604 55801d25", ExtendedKeyUsage],
  ["an identifier that is cut short", "3005 0603 551da5", ExtendedKeyUsage],
  ["text for an identifier", "3005 0c03 312e32", ExtendedKeyUsage],
])("refuses %s", (_, text, type) => {
  expect(() => parseDer(hex(text), type)).toThrow("not the DER of its type");
});

const commonName = (value) =>
  parseSubject(parseDer(encode(0x30, encode(0x31, encode(0x30, hex("0603550403"), hex(value)))), Name)).commonName;

test.each([
  ["0c02 c3a9", "é"],
  ["0c04 efbbbf61", "\ufeffa"],
  ["1e04 feff0061", "\ufeffa"],
  ["1401 e9", "é"],
  ["1201 31", "1"],
  ["1601 40", "@"],
  ["0c00", ""],
])("the string %s is the name %j", (value, name) => {
  expect(commonName(value)).toBe(name);
});

test.each(["0c01 e9", "0c03 eda080", "1e02 d800", "1e01 61", "1301 e9", "1c04 00000061", "0401 61", "0500"])(
  "%s is no name",
  (value) => {
    expect(() => commonName(value)).toThrow(/not text|not the DER/);
  },
);

const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
const ECDSA_SHA256 = hex("300a 0608 2a8648ce3d040302");
const IS_CA = hex("a313 3011 300f 0603551d13 0101ff 0405 30030101ff");
const nameOf = (text) => encode(0x30, encode(0x31, encode(0x30, hex("0603550403"), encode(12, Buffer.from(text)))));
const utcTime = (text) => encode(23, Buffer.from(text));

function certificate(name, { version = hex("a003 020102"), notBefore = utcTime("200101000000Z"), last = [] } = {}) {
  const validity = encode(0x30, notBefore, utcTime("490101000000Z"));
  const key = publicKey.export({ type: "spki", format: "der" });
  const signed = encode(0x30, version, hex("020101"), ECDSA_SHA256, nameOf("ca"), validity, nameOf(name), key, ...last);
  const signature = encode(3, hex("00"), sign("sha256", signed, privateKey));
  return new X509Certificate(encode(0x30, signed, ECDSA_SHA256, signature));
}

test.each([
  ["the year 1, which Go writes for an unset NotBefore", { notBefore: encode(24, Buffer.from("00010101000000Z")) }],
  // The OpenSSL of Node.js 24 cannot load such a certificate, so there none gets as far as the chain's check.
  ...(process.versions.openssl.startsWith("3.0.")
    ? [["a time without seconds", { notBefore: utcTime("2001010000Z") }]]
    : []),
  ["a time with an offset", { notBefore: utcTime("200101000000+0100") }],
  ["version 1 written out", { version: hex("a003 020100") }],
  ["a unique identifier that ends within a byte", { last: [hex("8102 04f0")] }],
])("a client and its CA may have %s", (_, fields) => {
  const ca = certificate("ca", { ...fields, last: fields.version ? [] : [...(fields.last ?? []), IS_CA] });
  const client = certificate("jane", fields);
  expect(checkClientChain([client], [ca])).toMatchObject({
    trusted: true,
    leaf: { subject: { commonName: "jane" } },
  });
  expect(equivalentCertificateIds(client, [ca])).toHaveLength(2);
});

test("a root of version 3 must say that it is a CA", () => {
  expect(checkClientChain([certificate("jane")], [certificate("ca")])).toEqual({
    trusted: false,
    reason: "an issuer in its chain is not a certificate authority",
  });
});

test.each([1, 127, 128, 255, 256, 70_000])("a text of %d characters is encoded as the library does it", (length) => {
  const ia5String = "a".repeat(length);
  const { schema, x509 } = asn1();
  expect(
    encodeText(ia5String).equals(Buffer.from(schema.AsnConvert.serialize(new x509.DisplayText({ ia5String })))),
  ).toBe(true);
});
