// Parses the fields of an X.509 certificate that node:crypto gives only as ambiguous text, or not at all.
import { createHash, type X509Certificate } from "node:crypto";
import type * as X509 from "@peculiar/asn1-x509";
import { asn1, contentOf, membersOf, parseDer } from "./asn1.ts";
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

const VERSION_TAG = 0xa0;
const EXTENSIONS_TAG = 0xa3;
const VERSIONS_1_AND_2 = [Buffer.of(0x02, 1, 0), Buffer.of(0x02, 1, 1)];
const PARSED = new WeakMap<X509Certificate, Certificate>();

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

/** Throws if the certificate is malformed. Each is parsed once, however many chains name it. */
export function parseCertificate(x509: X509Certificate): Certificate {
  const certificate = PARSED.get(x509) ?? parseFields(x509);
  PARSED.set(x509, certificate);
  return certificate;
}

/**
 * OpenSSL has checked the layout. The fields that are not needed stay encoded, because the library cannot write back
 * all that Go accepts, such as the year 1 of a certificate whose template has no `NotBefore`.
 */
function parseFields(x509: X509Certificate): Certificate {
  const { AlgorithmIdentifier, Extensions, Name } = asn1().x509;
  const fields = membersOf(membersOf(x509.raw)[0]);
  const version = fields[0]?.[0] === VERSION_TAG ? fields.shift() : undefined;
  const [, signature, rawIssuer, , rawSubject, , ...optional] = fields;
  if (!rawIssuer || !rawSubject) throw new Error("a field of the certificate is missing");
  const extensions = optional.find(([tag]) => tag === EXTENSIONS_TAG);
  return {
    x509,
    isVersion3: version !== undefined && !VERSIONS_1_AND_2.some((old) => old.equals(contentOf(version))),
    signatureAlgorithm: parseDer(signature, AlgorithmIdentifier),
    rawIssuer,
    rawSubject,
    subject: parseSubject(parseDer(rawSubject, Name)),
    extensions: indexExtensions(extensions ? parseDer(contentOf(extensions), Extensions) : []),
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
