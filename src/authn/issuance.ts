// Reads the issuance of a certificate, and of a token that another server made.
import { SECOND } from "../base/clock.ts";
import { contentOf } from "../pki/asn1.ts";
import { type Certificate, validityOf } from "../pki/certificate.ts";
import { COMMENT_EXTENSION, type Issuance, parseIssuance } from "../pki/issuance.ts";
import { CLOCK_SKEW } from "../pki/issue.ts";
import { parseJwt } from "../tokens/jwt.ts";

/** Another CA's certificate counts from its `notBefore`, since nothing tells by how much that was backdated. */
export function issuanceOfCertificate({ x509, extensions }: Certificate): Issuance {
  const { notBefore } = validityOf(x509);
  const stated = parseIssuance(readComment(extensions.get(COMMENT_EXTENSION)?.value));
  if (!stated) return { datedAt: notBefore };
  // A CA may copy a comment from the request, so a date counts only if it fits the one that the CA chose.
  const sinceBackdating = (stated.datedAt ?? Number.NaN) - CLOCK_SKEW - notBefore;
  const datedAt = sinceBackdating >= 0 && sinceBackdating < SECOND ? stated.datedAt : undefined;
  return { after: stated.after, obtainedBy: stated.obtainedBy, datedAt };
}

function readComment(der: Buffer | undefined): string | undefined {
  try {
    return der && contentOf(der).toString();
  } catch {
    return undefined;
  }
}

/** Call it only for a token that was accepted. One refreshed from an earlier login is as old as that login. */
export function issuanceOfForeignToken(token: string): Issuance {
  const { iat, auth_time: login } = parseJwt(token.trim())?.payload ?? {};
  if (typeof iat !== "number") return {};
  return { datedAt: Math.min(iat, typeof login === "number" ? login : iat) * SECOND };
}
