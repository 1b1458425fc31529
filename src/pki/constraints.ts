// What each certificate of a client's chain must meet. Each check returns why it fails, or undefined.

import { asn1, parseDer } from "./asn1.ts";
import type { Certificate } from "./certificate.ts";
import { findSignatureScheme } from "./signature.ts";

const KEY_USAGE = "2.5.29.15";
export const ALTERNATIVE_NAMES = "2.5.29.17";
const BASIC_CONSTRAINTS = "2.5.29.19";
const NAME_CONSTRAINTS = "2.5.29.30";
const REVOCATION_LISTS = "2.5.29.31";
const POLICIES = "2.5.29.32";
const POLICY_CONSTRAINTS = "2.5.29.36";
const EXTENDED_KEY_USAGE = "2.5.29.37";
const SUPPORTED_EXTENSIONS = [
  KEY_USAGE,
  ALTERNATIVE_NAMES,
  BASIC_CONSTRAINTS,
  REVOCATION_LISTS,
  POLICIES,
  EXTENDED_KEY_USAGE,
];

const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
const ANY_USAGE = "2.5.29.37.0";
const CERTIFICATE_SIGNING_BIT = 0x04;

/** Applies to the leaf, the intermediates and the root alike. */
export function validateClientUsage(certificate: Certificate): string | undefined {
  for (const [oid, { critical }] of certificate.extensions)
    if (critical && !SUPPORTED_EXTENSIONS.includes(oid)) return `has the unsupported critical extension ${oid}`;
  const usages = parseExtension(certificate, EXTENDED_KEY_USAGE, asn1().x509.ExtendedKeyUsage);
  const allowed = !usages || usages.includes(CLIENT_AUTH) || usages.includes(ANY_USAGE);
  return allowed ? undefined : "is not meant for client authentication";
}

/** `intermediates` counts those between this certificate and the leaf. */
export function validateIssuer(issuer: Certificate, isRoot: boolean, intermediates: number): string | undefined {
  // A limit that is not evaluated must not be ignored, even where it is not marked critical.
  if (issuer.extensions.has(NAME_CONSTRAINTS) || issuer.extensions.has(POLICY_CONSTRAINTS))
    return "has name or policy constraints, which are not supported";
  if (isRoot && !issuer.isVersion3) return undefined;
  const { schema, x509 } = asn1();
  const constraints = parseExtension(issuer, BASIC_CONSTRAINTS, x509.BasicConstraints);
  if (!constraints?.cA) return "is not a certificate authority";
  if (intermediates > (constraints.pathLenConstraint ?? intermediates)) return "allows fewer intermediate authorities";
  const usage = parseExtension(issuer, KEY_USAGE, schema.BitString);
  if (usage && !((new Uint8Array(usage.value)[0] ?? 0) & CERTIFICATE_SIGNING_BIT)) return "may not sign certificates";
  return validateClientUsage(issuer);
}

/** With SHA-1 or MD5, one signature can be made to fit two certificates. */
export function hasStrongSignature({ signatureAlgorithm }: Certificate): boolean {
  const scheme = findSignatureScheme(signatureAlgorithm);
  return scheme !== undefined && scheme.hash !== "sha1";
}

function parseExtension<T>(certificate: Certificate, oid: string, type: new () => T): T | undefined {
  const found = certificate.extensions.get(oid);
  return found && parseDer(found.value, type);
}
