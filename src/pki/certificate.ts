// What a certificate says, read from its DER.
import { createHash, type X509Certificate } from "node:crypto";
import { contentOf, type Element, membersOf, oidOf, soleElement, TAG } from "./der.ts";
import { parseSubject, type Subject } from "./subject.ts";

/** In milliseconds since the Unix epoch, both ends included. */
export interface Validity {
  readonly notBefore: number;
  readonly notAfter: number;
}

export interface Extension {
  readonly critical: boolean;
  readonly value: Buffer;
}

export interface Certificate {
  readonly x509: X509Certificate;
  /** False for versions 1 and 2, which cannot have extensions. */
  readonly isVersion3: boolean;
  readonly signatureAlgorithm: readonly Element[];
  readonly rawIssuer: Buffer;
  readonly rawSubject: Buffer;
  readonly subject: Subject;
  readonly extensions: ReadonlyMap<string, Extension>;
}

const VERSION_TAG = 0xa0;
const EXTENSIONS_TAG = 0xa3;

/** The credential id under which a client certificate appears in a user's extra. */
export function certificateId(certificate: X509Certificate): string {
  return `X509SHA256=${createHash("sha256").update(certificate.raw).digest("hex")}`;
}

export function validityOf(certificate: X509Certificate): Validity {
  return { notBefore: Date.parse(certificate.validFrom), notAfter: Date.parse(certificate.validTo) };
}

export function isValidAt({ notBefore, notAfter }: Validity, time: number): boolean {
  return notBefore <= time && time <= notAfter;
}

/** Throws if the certificate is malformed. */
export function parseCertificate(x509: X509Certificate): Certificate {
  const fields = membersOf(membersOf(soleElement(x509.raw))[0]);
  const version = fields[0]?.tag === VERSION_TAG ? membersOf(fields.shift(), VERSION_TAG)[0] : undefined;
  const [, algorithm, issuer, , subject, , ...optional] = fields;
  const extensions = optional.find(({ tag }) => tag === EXTENSIONS_TAG);
  return {
    x509,
    isVersion3: version?.content[0] === 2,
    signatureAlgorithm: membersOf(algorithm),
    rawIssuer: contentOf(issuer, TAG.sequence),
    rawSubject: contentOf(subject, TAG.sequence),
    subject: parseSubject(subject),
    extensions: parseExtensions(extensions ? membersOf(soleElement(extensions.content)) : []),
  };
}

export function parseExtensions(list: readonly Element[]): Map<string, Extension> {
  const extensions = new Map<string, Extension>();
  for (const extension of list) {
    const members = membersOf(extension);
    const oid = oidOf(members[0]);
    if (extensions.has(oid)) throw new Error(`the extension ${oid} is repeated`);
    extensions.set(oid, { critical: isTrue(members[1]), value: contentOf(members.at(-1), TAG.octets) });
  }
  return extensions;
}

export function isTrue(element: Element | undefined): boolean {
  return element?.tag === TAG.boolean && element.content.some((byte) => byte !== 0);
}
