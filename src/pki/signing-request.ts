// Parses the PKCS#10 request of a CertificateSigningRequest.
// Upstream: k8s.io/kubernetes/pkg/apis/certificates/helpers.go.

import type { Attribute } from "@peculiar/asn1-x509";
import { messageOf } from "../base/usage-error.ts";
import { asn1, asn1Csr, contentOf, encodeDer, parseDer } from "./asn1.ts";
import { indexExtensions } from "./certificate.ts";
import { ALTERNATIVE_NAMES } from "./constraints.ts";
import { pemBlocksOfField } from "./pem.ts";
import { isSignedBy } from "./signature.ts";
import { normalizeSubject, parseSubject } from "./subject.ts";

/** The tags of the alternative names that a certificate can get, in the order of writing. */
export const NAME_TAG = { dns: 0x82, email: 0x81, ip: 0x87, uri: 0x86 };

/** A GeneralName of one of those types. */
interface AlternativeName {
  readonly tag: number;
  readonly der: Buffer;
}

/** All that a certificate takes from a request. The rest is dropped here, before anything is checked. */
export interface CertificateRequest {
  /** In DER. `commonName` and `organizations` are read from these very bytes. */
  readonly subject: Buffer;
  readonly commonName: string;
  readonly organizations: readonly string[];
  readonly alternativeNames: readonly AlternativeName[];
  /** A SubjectPublicKeyInfo in DER. */
  readonly publicKey: Buffer;
  /** Whether the request's author held the private key. */
  hasGoodSignature(): boolean;
}

const EXTENSION_REQUEST = "1.2.840.113549.1.9.14";
/** Any holder of a bootstrap token can send a request. A real one has a few thousand bytes. */
const MAX_REQUEST_BYTES = 64 * 1024;

/** Reads a `spec.request`, of which only the first PEM block counts. Throws if it is malformed. */
export function parseSigningRequest(field: string | null | undefined): CertificateRequest {
  const [block] = pemBlocksOfField(field);
  if (block?.label !== "CERTIFICATE REQUEST") throw new Error("not a PEM block of type CERTIFICATE REQUEST");
  const der = Buffer.from(block.body, "base64");
  if (der.length > MAX_REQUEST_BYTES) throw new Error(`the certificate request has over ${MAX_REQUEST_BYTES} bytes`);
  try {
    return parseRequest(der);
  } catch (thrown) {
    throw new Error(`the certificate request is malformed: ${messageOf(thrown)}`);
  }
}

function parseRequest(der: Buffer): CertificateRequest {
  const request = parseDer(der, asn1Csr().CertificationRequest);
  const {
    certificationRequestInfo: info,
    certificationRequestInfoRaw: signed,
    signatureAlgorithm,
    signature,
  } = request;
  const name = normalizeSubject(info.subject);
  const { commonName, organizations } = parseSubject(name);
  const publicKey = encodeDer(info.subjectPKInfo);
  return {
    subject: encodeDer(name),
    commonName,
    organizations,
    alternativeNames: parseAlternativeNames(info.attributes),
    publicKey,
    hasGoodSignature: () =>
      signed !== undefined && isSignedBy(publicKey, Buffer.from(signed), signatureAlgorithm, Buffer.from(signature)),
  };
}

function parseAlternativeNames(attributes: readonly Attribute[]): AlternativeName[] {
  const { RawSequence, x509 } = asn1();
  const extensions = [...attributes]
    .filter(({ type }) => type === EXTENSION_REQUEST)
    .flatMap(({ values }) => values.slice(0, 1))
    .flatMap((list) => [...parseDer(list, x509.Extensions)]);
  const extension = indexExtensions(extensions).get(ALTERNATIVE_NAMES);
  const all = extension
    ? [...parseDer(extension.value, RawSequence)].flatMap((name) => (name ? [Buffer.from(name)] : []))
    : [];
  const kept = Object.values(NAME_TAG).flatMap((tag) =>
    all.filter((der) => der[0] === tag).map((der) => ({ tag, der })),
  );
  if (!kept.every(isWellFormed)) throw new Error("an alternative name is neither an IP address nor printable ASCII");
  return kept;
}

/** A reader in C would end a name at a NUL, and so see another name than the approver did. */
function isWellFormed({ tag, der }: AlternativeName): boolean {
  const content = contentOf(der);
  if (tag === NAME_TAG.ip) return content.length === 4 || content.length === 16;
  return content.every((byte) => byte >= 0x20 && byte < 0x7f);
}
