import { constants, generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { expect, test } from "vitest";
import { equivalentCertificateIds } from "../../src/authn/revocation-forms.ts";
import { HOUR } from "../../src/base/clock.ts";
import { certificateId } from "../../src/pki/certificate.ts";
import { createAuthority, issueClientCertificate } from "../../src/pki/issue.ts";
import { membersOf, soleElement } from "../support/der.ts";
import { bitString, bytesOf, der, idOf, resigned, twinOf } from "./certificate-forms.ts";

const ca = await createAuthority(0);
const { cert } = await issueClientCertificate(ca, { username: "ann", groups: [] }, HOUR, 0);
const signedPart = (pem) => der(0x30, membersOf(soleElement(bytesOf(pem)))[0].content);

test.each(["P-256", "P-384", "secp256k1"])(
  "the twin follows the issuer's curve %s, not the subject's",
  (namedCurve) => {
    const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve });
    for (let round = 0; round < 20; round++) {
      const first = resigned(cert, () => bitString(sign("sha256", signedPart(cert), privateKey)));
      const twin = twinOf(first, namedCurve);
      expect(new X509Certificate(twin).verify(publicKey)).toBe(true);
      expect(equivalentCertificateIds(new X509Certificate(first), [{ publicKey }])).toEqual([idOf(first), idOf(twin)]);
      if (namedCurve !== "secp256k1")
        expect(equivalentCertificateIds(new X509Certificate(twin))).toEqual([idOf(twin), idOf(first)]);
    }
  },
);

const loose = (tag, content) => Buffer.concat([Buffer.of(tag, 0x83, 0, 0, content.length), content]);
const numbers = (signature) => membersOf(soleElement(signature)).map(({ content }) => content);

test.each(
  Object.entries({
    "a long length on the bit string": (signature) => loose(3, Buffer.concat([Buffer.of(0), signature])),
    "a long length inside it": (signature) => bitString(loose(0x30, soleElement(signature).content)),
    "padded numbers": (signature) =>
      bitString(der(0x30, ...numbers(signature).map((each) => der(2, Buffer.of(0), each)))),
    "a byte after the signature": (signature) => bitString(Buffer.concat([signature, Buffer.of(0)])),
    "an element after the bit string": (signature) => Buffer.concat([bitString(signature), der(5)]),
    "unused bits": (signature) => der(3, Buffer.of(1), signature),
    "a constructed bit string": (signature) => der(0x23, bitString(signature)),
  }),
)("%s gives no new id that verifies", (_, rewrite) => {
  const accepted = [cert, twinOf(cert)].flatMap((form) => {
    try {
      const rewritten = new X509Certificate(resigned(form, rewrite));
      return rewritten.verify(new X509Certificate(ca.cert).publicKey) ? [certificateId(rewritten)] : [];
    } catch {
      return [];
    }
  });
  expect([idOf(cert), idOf(twinOf(cert))]).toEqual(expect.arrayContaining(accepted));
});

test("a PSS signature is the same without its leading zero", async () => {
  const algorithm = { name: "RSA-PSS", hash: "SHA-256", saltLength: 32 };
  const keys = await crypto.subtle.generateKey(
    { ...algorithm, modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) },
    false,
    ["sign"],
  );
  const made = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=a",
    keys,
    signingAlgorithm: algorithm,
  });
  const pem = made.toString("pem");
  const key = { key: keys.privateKey, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
  let signature = Buffer.of(1);
  while (signature[0] !== 0) signature = sign("sha256", signedPart(pem), key);
  const [full, short] = [signature, signature.subarray(1)].map((each) => resigned(pem, () => bitString(each)));
  const issuers = [new X509Certificate(pem)];
  expect(equivalentCertificateIds(new X509Certificate(full), issuers)).toContain(idOf(short));
  expect(equivalentCertificateIds(new X509Certificate(short), issuers)).toContain(idOf(full));
});
