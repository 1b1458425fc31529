// Verifies a client's certificate chain against the trusted roots, as Go's crypto/x509 does for kube-apiserver.
// Upstream: k8s.io/apiserver/pkg/authentication/request/x509/x509.go.
import type { X509Certificate } from "node:crypto";
import { messageOf } from "../base/usage-error.ts";
import { type Certificate, parseCertificate, type Validity, validityOf } from "./certificate.ts";
import { hasStrongSignature, validateClientUsage, validateIssuer } from "./constraints.ts";

/** Dates are left to the caller: the leaf is good at any time within one of `periods`, one for each path to a root. */
export type ChainCheck =
  | { readonly trusted: true; readonly leaf: Certificate; readonly periods: readonly Validity[] }
  | { readonly trusted: false; readonly reason: string };

// Anyone who can connect chooses the chain, so the work that it causes is bounded.
const MAX_CHAIN_LENGTH = 10;
const MAX_SIGNATURE_CHECKS = 32;

const UNKNOWN_AUTHORITY = "it is not signed by a trusted authority";

/** Checks a client's chain, leaf first and the rest in any order, against the trusted roots. */
export function checkClientChain(sent: readonly X509Certificate[], roots: readonly X509Certificate[]): ChainCheck {
  if (sent.length > MAX_CHAIN_LENGTH) return untrusted(`its chain has over ${MAX_CHAIN_LENGTH} certificates`);
  try {
    if (sent.length > 0 && !isSignedUpToRoot(sent, roots)) return untrusted(UNKNOWN_AUTHORITY);
    const [leaf, ...intermediates] = sent.map(parseCertificate);
    if (!leaf) return untrusted("its chain is empty");
    const problem = validateClientUsage(leaf);
    if (problem) return untrusted(`it ${problem}`);
    // Only the roots that the chain names are parsed, so neither a start nor a large bundle waits for the ASN.1 library.
    const named = roots.filter(
      (root) => root.raw.equals(leaf.x509.raw) || sent.some(({ issuer }) => issuer === root.subject),
    );
    return new PathSearch(named.map(parseCertificate), intermediates).from(leaf);
  } catch (thrown) {
    return untrusted(`its chain is malformed: ${messageOf(thrown)}`);
  }
}

/** Those of `candidates` that have signed the leaf or one of its issuers, each once. The rest cannot be on a path. */
export function findIssuers(leaf: X509Certificate, candidates: readonly X509Certificate[]): X509Certificate[] {
  const unused = new Map(candidates.map((candidate) => [candidate.fingerprint256, candidate]));
  unused.delete(leaf.fingerprint256);
  const reached = [leaf];
  let checksLeft = MAX_SIGNATURE_CHECKS;
  // The loop also visits what it adds.
  for (const certificate of reached) {
    for (const [fingerprint, issuer] of unused) {
      if (issuer.subject !== certificate.issuer || checksLeft-- <= 0 || !hasSigned(issuer, certificate)) continue;
      unused.delete(fingerprint);
      reached.push(issuer);
    }
  }
  return reached.slice(1, MAX_CHAIN_LENGTH);
}

function hasSigned(issuer: X509Certificate, certificate: X509Certificate): boolean {
  try {
    return certificate.verify(issuer.publicKey);
  } catch {
    // An extra certificate may have a key that OpenSSL cannot read.
    return false;
  }
}

/**
 * Checks signatures alone, so it can only refuse. It keeps an unauthenticated peer's certificates from the ASN.1
 * library, which takes about 8 ms for each kilobyte.
 */
function isSignedUpToRoot(sent: readonly X509Certificate[], anchors: readonly X509Certificate[]): boolean {
  const reached = new Set(sent.slice(0, 1));
  let candidatesLeft = MAX_SIGNATURE_CHECKS;
  // The loop also visits what it adds.
  for (const certificate of reached) {
    if (anchors.some(({ raw }) => raw.equals(certificate.raw))) return true;
    for (const issuer of [...anchors, ...sent]) {
      if (reached.has(issuer) || issuer.subject !== certificate.issuer) continue;
      if (candidatesLeft-- <= 0) return false;
      if (!certificate.verify(issuer.publicKey)) continue;
      if (anchors.includes(issuer)) return true;
      reached.add(issuer);
    }
  }
  return false;
}

function untrusted(reason: string): ChainCheck {
  return { trusted: false, reason };
}

class PathSearch {
  readonly #roots: readonly Certificate[];
  readonly #issuers: readonly Certificate[];
  readonly #periods: Validity[] = [];
  #candidatesLeft = MAX_SIGNATURE_CHECKS;
  #reason = UNKNOWN_AUTHORITY;

  constructor(roots: readonly Certificate[], intermediates: readonly Certificate[]) {
    this.#roots = roots;
    this.#issuers = [...roots, ...intermediates];
  }

  from(leaf: Certificate): ChainCheck {
    if (this.#roots.some((root) => root.x509.raw.equals(leaf.x509.raw))) this.#periods.push(commonPeriod([leaf]));
    else this.#extend([leaf], leaf);
    return this.#periods.length > 0 ? { trusted: true, leaf, periods: this.#periods } : untrusted(this.#reason);
  }

  #extend(path: readonly Certificate[], last: Certificate): void {
    for (const issuer of this.#issuers) {
      if (path.includes(issuer) || !issuer.rawSubject.equals(last.rawIssuer)) continue;
      if (this.#candidatesLeft-- <= 0) return;
      if (!last.x509.verify(issuer.x509.publicKey)) continue;
      const isRoot = this.#roots.includes(issuer);
      const problem = hasStrongSignature(last)
        ? validateIssuer(issuer, isRoot, path.length - 1)
        : "signed with a weak or unknown algorithm";
      if (problem) this.#reason = `an issuer in its chain ${problem}`;
      else if (isRoot) this.#periods.push(commonPeriod([...path, issuer]));
      else this.#extend([...path, issuer], issuer);
    }
  }
}

function commonPeriod(path: readonly Certificate[]): Validity {
  const periods = path.map(({ x509 }) => validityOf(x509));
  return {
    notBefore: Math.max(...periods.map(({ notBefore }) => notBefore)),
    notAfter: Math.min(...periods.map(({ notAfter }) => notAfter)),
  };
}
