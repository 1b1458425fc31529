// Parses the fields of an X.509 certificate that node:crypto gives only as ambiguous text, or not at all.
import { createHash, type X509Certificate } from "node:crypto";
import type * as X509 from "@peculiar/asn1-x509";
import { asn1, encodeDer, parseDer } from "./asn1.ts";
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
  readonly signatureAlgorithm: X509.AlgorithmIdentifier;
  readonly rawIssuer: Buffer;
  readonly rawSubject: Buffer;
  readonly subject: Subject;
  readonly extensions: ReadonlyMap<string, Extension>;
}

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
  const { Certificate, Version } = asn1().x509;
  const { version, signature, issuer, subject, extensions } = parseDer(x509.raw, Certificate).tbsCertificate;
  return {
    x509,
    isVersion3: version !== Version.v1 && version !== Version.v2,
    signatureAlgorithm: signature,
    rawIssuer: encodeDer(issuer),
    rawSubject: encodeDer(subject),
    subject: parseSubject(subject),
    extensions: indexExtensions(extensions ?? []),
  };
}

/** By object identifier. Throws if one is repeated. */
export function indexExtensions(list: readonly X509.Extension[]): Map<string, Extension> {
  const extensions = new Map<string, Extension>();
  for (const { extnID, critical, extnValue } of list) {
    if (extensions.has(extnID)) throw new Error(`the extension ${extnID} is repeated`);
    extensions.set(extnID, { critical, value: Buffer.from(extnValue.buffer) });
  }
  return extensions;
}
