// Making keys and certificates. The X.509 library is slow to load, so it waits until one is made.
// Upstream: k8s.io/kubernetes/pkg/controller/certificates/authority/authority.go.
import { createPublicKey, generateKeyPairSync, randomBytes, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type * as X509 from "@peculiar/x509";
import { DAY, MINUTE, timestamp } from "../base/clock.ts";
import type { UserInfo } from "../model/users.ts";
import { contentOf, encodeSequence, encodeText } from "./asn1.ts";
import { parseCertificate, type Validity, validityOf } from "./certificate.ts";
import { ALTERNATIVE_NAMES } from "./constraints.ts";
import { COMMENT_EXTENSION, formatIssuance, type Issuance } from "./issuance.ts";
import { importSigner, type X509Signer } from "./signer.ts";
import type { CertificateRequest } from "./signing-request.ts";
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

interface CertificateContent {
  readonly subject: X509.Name;
  readonly publicKey: Buffer;
  readonly validity: Validity;
  readonly extensions: readonly X509.Extension[];
}

interface Issuer {
  readonly name: X509.Name;
  readonly keyId?: string;
  readonly signing: X509Signer;
}

/** A cache, because parsing a CA takes longer than signing with it. */
const ISSUERS = new WeakMap<KeyPair, Issuer>();

/** A certificate starts this much before it is made, for peers whose clocks are behind. */
export const CLOCK_SKEW = 5 * MINUTE;
const AUTHORITY_NAME = "kubevouch-ca-";
const AUTHORITY_LIFETIME = 3650 * DAY;
/** Under the 825 days beyond which Apple's systems refuse a server. */
const SERVING_LIFETIME = 730 * DAY;

/** A new P-256 private key in PEM form. */
export function generateKey(): string {
  return generatePair().privateKey;
}

function generatePair(): { privateKey: string; publicKey: Buffer } {
  return generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "der" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
}

export function createAuthority(now: number): Promise<KeyPair> {
  return issue(undefined, now, {
    // Distinct names let a client trust several of these at once.
    commonName: `${AUTHORITY_NAME}${randomBytes(4).toString("hex")}`,
    lifetimeMs: AUTHORITY_LIFETIME,
    extensions: authorityExtensions,
  });
}

/** The self-signed certificate, in PEM form, of a CA whose private key exists already. */
export async function certifyAuthority(key: string, commonName: string, validity: Validity): Promise<string> {
  const x509 = await import("@peculiar/x509");
  const subject = buildSubject(x509, { commonName });
  const publicKey = createPublicKey(key).export({ type: "spki", format: "der" });
  const content = { subject, publicKey, validity, extensions: authorityExtensions(x509) };
  return (await signCertificate(x509, { name: subject, signing: await importSigner(key) }, content)).cert;
}

/**
 * A generated CA that was made while the clock was ahead gets a certificate that starts now. Its key, name and end
 * stay, so what it has signed still verifies, under either certificate. Any other CA is returned as it is.
 */
export async function startingBy(ca: KeyPair, now: number): Promise<KeyPair> {
  const known = new X509Certificate(ca.cert);
  const { notBefore, notAfter } = validityOf(known);
  const commonName = new RegExp(`^CN=(${AUTHORITY_NAME}[0-9a-f]+)$`).exec(known.subject)?.[1];
  if (notBefore <= now || commonName === undefined) return ca;
  return { key: ca.key, cert: await certifyAuthority(ca.key, commonName, { notBefore: now - CLOCK_SKEW, notAfter }) };
}

function authorityExtensions(x509: Library): X509.Extension[] {
  return [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
  ];
}

export function issueServingCertificate(ca: KeyPair, hosts: readonly string[], now: number): Promise<KeyPair> {
  return issue(ca, now, {
    commonName: "kubevouch",
    lifetimeMs: SERVING_LIFETIME,
    extensions: (x509) => [
      ...leafExtensions(x509, ["digital signature", "server auth"]),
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
    extensions: (x509) => [
      ...leafExtensions(x509, ["digital signature", "client auth"]),
      buildComment(x509, { datedAt: now }),
    ],
  });
}

/** A leaf in PEM form. `usages` are named as in a signing request, and hold "client auth" or "server auth". */
export async function issueRequested(
  ca: KeyPair,
  requested: CertificateRequest,
  usages: readonly string[],
  validity: Validity,
  issuance: Issuance,
): Promise<string> {
  const x509 = await import("@peculiar/x509");
  const { subject, publicKey } = requested;
  const extensions = [
    ...leafExtensions(x509, usages),
    ...buildAlternativeNames(x509, requested),
    buildComment(x509, issuance),
  ];
  const content = { subject: new x509.Name(subject), publicKey, validity, extensions };
  const { cert } = await signCertificate(x509, await loadIssuer(x509, ca), content);
  // The library decodes the name and encodes it again.
  if (!parseCertificate(new X509Certificate(cert)).rawSubject.equals(subject))
    throw new Error("the certificate's subject would differ from the one that was checked");
  return cert;
}

function buildComment(x509: Library, issuance: Issuance): X509.Extension {
  return new x509.Extension(COMMENT_EXTENSION, false, encodeText(formatIssuance(issuance)));
}

function buildAlternativeNames(x509: Library, { subject, alternativeNames }: CertificateRequest): X509.Extension[] {
  if (alternativeNames.length === 0) return [];
  const isCritical = contentOf(subject).length === 0;
  return [new x509.Extension(ALTERNATIVE_NAMES, isCritical, encodeSequence(alternativeNames.map(({ der }) => der)))];
}

/** There is always an extended usage, since a certificate without one is good for a client and a server alike. */
function leafExtensions(x509: Library, usages: readonly string[]): X509.Extension[] {
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  const { clientAuth, serverAuth } = x509.ExtendedKeyUsage;
  const flags =
    (usages.includes("digital signature") ? digitalSignature : 0) |
    (usages.includes("key encipherment") ? keyEncipherment : 0);
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    ...(flags ? [new x509.KeyUsagesExtension(flags, true)] : []),
    new x509.ExtendedKeyUsageExtension([usages.includes("server auth") ? serverAuth : clientAuth]),
  ];
}

/** Certifies a new key. Without an authority, the key signs for itself. */
async function issue(ca: KeyPair | undefined, now: number, template: Template): Promise<KeyPair> {
  const x509 = await import("@peculiar/x509");
  const { privateKey: key, publicKey } = generatePair();
  const subject = buildSubject(x509, template);
  const issuer = ca ? await loadIssuer(x509, ca) : { name: subject, signing: await importSigner(key) };
  const validity = { notBefore: now - CLOCK_SKEW, notAfter: now + template.lifetimeMs };
  const content = { subject, publicKey, validity, extensions: template.extensions(x509) };
  const { cert, keyId } = await signCertificate(x509, issuer, content);
  const pair = { cert, key };
  if (!ca) ISSUERS.set(pair, { ...issuer, keyId });
  return pair;
}

async function signCertificate(
  x509: Library,
  issuer: Issuer,
  content: CertificateContent,
): Promise<{ cert: string; keyId: string }> {
  const { subject, validity, extensions } = content;
  const publicKey = new x509.PublicKey(content.publicKey);
  const identifier = await x509.SubjectKeyIdentifierExtension.create(publicKey);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(16).toString("hex")}`,
    subject,
    issuer: issuer.name,
    notBefore: new Date(timestamp(validity.notBefore)),
    notAfter: new Date(timestamp(validity.notAfter)),
    publicKey,
    ...issuer.signing,
    extensions: [
      ...extensions,
      identifier,
      ...(issuer.keyId ? [new x509.AuthorityKeyIdentifierExtension(issuer.keyId)] : []),
    ],
  });
  return { cert: `${certificate.toString("pem")}\n`, keyId: identifier.keyId };
}

async function loadIssuer(x509: Library, ca: KeyPair): Promise<Issuer> {
  const known = ISSUERS.get(ca);
  if (known) return known;
  const certificate = new x509.X509Certificate(new X509Certificate(ca.cert).raw);
  const keyId = certificate.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const issuer = { name: certificate.subjectName, keyId, signing: await importSigner(ca.key) };
  ISSUERS.set(ca, issuer);
  return issuer;
}

/** Values are given with their type, because the library reads quotes, escapes and "#" in a bare string. */
function buildSubject(
  x509: Library,
  { commonName, organizations = [] }: Pick<Template, "commonName" | "organizations">,
): X509.Name {
  return new x509.Name([
    ...organizations.map((utf8String) => ({ [ORGANIZATION]: [{ utf8String }] })),
    { [COMMON_NAME]: [{ utf8String: commonName }] },
  ]);
}

// Making the signing request with which a client asks a server for its certificate.

/** The `request` and `usages` of a CertificateSigningRequest's spec. The key is private, in PEM form, and only signs. */
export async function createClientSigningRequest(
  { username, groups }: UserInfo,
  key: string,
): Promise<{ request: string; usages: string[] }> {
  const x509 = await import("@peculiar/x509");
  const { signingKey, signingAlgorithm } = await importSigner(key);
  const spki = createPublicKey(key).export({ type: "spki", format: "der" });
  const publicKey = await crypto.subtle.importKey("spki", spki, signingAlgorithm, true, ["verify"]);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: buildSubject(x509, { commonName: username, organizations: groups }),
    signingAlgorithm,
    keys: { privateKey: signingKey, publicKey },
  });
  return { request: btoa(`${request.toString("pem")}\n`), usages: ["digital signature", "client auth"] };
}
