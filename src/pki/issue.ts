// Making keys and certificates. The X.509 library is slow to load, so it waits until one is made.
import { createPrivateKey, createPublicKey, generateKeyPairSync, randomBytes, type webcrypto } from "node:crypto";
import { isIP } from "node:net";
import type * as X509 from "@peculiar/x509";
import { DAY, MINUTE } from "../model/clock.ts";
import { UsageError } from "../model/usage-error.ts";
import type { UserInfo } from "../model/users.ts";
import { COMMON_NAME, ORGANIZATION } from "./subject.ts";

/** Both in PEM form. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

type Library = typeof X509;

interface Template {
  readonly commonName: string;
  readonly organizations?: readonly string[];
  readonly lifetimeMs: number;
  extensions(x509: Library): X509.Extension[];
}

const CLOCK_SKEW = 5 * MINUTE;
const AUTHORITY_LIFETIME = 3650 * DAY;
/** Under the 825 days beyond which Apple's systems refuse a server. */
const SERVING_LIFETIME = 730 * DAY;

/** A new P-256 private key in PEM form. */
export function generateKey(): string {
  return generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  }).privateKey;
}

export function createAuthority(now: number): Promise<KeyPair> {
  return issue(undefined, now, {
    // Distinct names let a client trust several of these at once.
    commonName: `kubevouch-ca-${randomBytes(4).toString("hex")}`,
    lifetimeMs: AUTHORITY_LIFETIME,
    extensions: (x509) => [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
    ],
  });
}

export function issueServingCertificate(ca: KeyPair, hosts: readonly string[], now: number): Promise<KeyPair> {
  return issue(ca, now, {
    commonName: "kubevouch",
    lifetimeMs: SERVING_LIFETIME,
    extensions: (x509) => [
      ...leafExtensions(x509, x509.ExtendedKeyUsage.serverAuth),
      new x509.SubjectAlternativeNameExtension(hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
    ],
  });
}

export function issueClientCertificate(
  ca: KeyPair,
  { username, groups }: Pick<UserInfo, "username" | "groups">,
  lifetimeMs: number,
  now: number,
): Promise<KeyPair> {
  return issue(ca, now, {
    commonName: username,
    organizations: groups,
    lifetimeMs,
    extensions: (x509) => leafExtensions(x509, x509.ExtendedKeyUsage.clientAuth),
  });
}

function leafExtensions(x509: Library, usage: string): X509.Extension[] {
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([usage]),
  ];
}

/** Certifies a new key. Without an authority, the key signs for itself. */
async function issue(ca: KeyPair | undefined, now: number, template: Template): Promise<KeyPair> {
  const x509 = await import("@peculiar/x509");
  const key = generateKey();
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: "spki", format: "der" }));
  const subject = subjectOf(x509, template);
  const issuer = ca && new x509.X509Certificate(ca.cert);
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(16).toString("hex")}`,
    subject,
    issuer: issuer?.subjectName ?? subject,
    notBefore: new Date(now - CLOCK_SKEW),
    notAfter: new Date(now + template.lifetimeMs),
    publicKey,
    ...(await signerOf(ca?.key ?? key)),
    extensions: [
      ...template.extensions(x509),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, key };
}

/** Values are given with their type, because the library reads quotes, escapes and "#" in a bare string. */
function subjectOf(x509: Library, { commonName, organizations = [] }: Template): X509.Name {
  return new x509.Name([
    ...organizations.map((utf8String) => ({ [ORGANIZATION]: [{ utf8String }] })),
    { [COMMON_NAME]: [{ utf8String: commonName }] },
  ]);
}

const RSA = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
const CURVES = new Map([
  ["prime256v1", { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" }],
  ["secp384r1", { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" }],
  ["secp521r1", { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" }],
]);

async function signerOf(pem: string): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: typeof RSA }> {
  const key = createPrivateKey(pem);
  const algorithm = key.asymmetricKeyType === "rsa" ? RSA : CURVES.get(key.asymmetricKeyDetails?.namedCurve ?? "");
  if (!algorithm) throw new UsageError("the key of a certificate authority must be RSA, P-256, P-384 or P-521");
  const der = key.export({ type: "pkcs8", format: "der" });
  const signingKey = await crypto.subtle.importKey("pkcs8", der, algorithm, false, ["sign"]);
  return { signingKey, signingAlgorithm: algorithm };
}
