// Reads the certificates that a client sent in its handshake, in whatever order it sent them.
import { X509Certificate } from "node:crypto";
import type { DetailedPeerCertificate, TLSSocket } from "node:tls";
import { Cache } from "../../base/cache.ts";
import { DAY } from "../../base/clock.ts";
import { isValidAt, validityOf } from "../../pki/certificate.ts";
import { findIssuers } from "../../pki/chain.ts";

const MAX_REMEMBERED_LEAVES = 10_000;
/** OpenSSL's verdict on good signatures up to a trusted CA that is not self-signed, which Go takes for a root. */
const ENDS_AT_TRUSTED_INTERMEDIATE = "UNABLE_TO_GET_ISSUER_CERT";

const issuersByLeaf = new Cache<readonly X509Certificate[]>(MAX_REMEMBERED_LEAVES);

/**
 * The leaf, and then its possible issuers. Authenticators verify them.
 *
 * Node.js has two ways to read them. `getPeerCertificate` follows one path, and stops early unless the order suits it.
 * `getPeerX509Certificate` gives them all, but never frees them: up to 330 KB a call, on Node.js 20. So that one is used
 * only where the first fell short, for a leaf that OpenSSL has traced to a trusted CA, and once a day for each leaf.
 */
export function readClientChain(socket: TLSSocket): X509Certificate[] {
  const path = parsePath(socket.getPeerCertificate?.(true));
  const [leaf] = path;
  const isTraced = socket.authorized || String(socket.authorizationError) === ENDS_AT_TRUSTED_INTERMEDIATE;
  if (!leaf || !isTraced || isWhole(path)) return path;
  // These two are signed, so encoding a certificate anew does not make it another leaf.
  const key = `${leaf.serialNumber} ${leaf.issuer}`;
  const remembered = issuersByLeaf.get(key);
  if (remembered) return [leaf, ...findIssuers(leaf, [...path, ...remembered])];
  const issuers = findIssuers(leaf, listSent(socket));
  issuersByLeaf.set(key, issuers, timeUntilOutdated(issuers));
  return [leaf, ...issuers];
}

function parsePath(leaf: Partial<DetailedPeerCertificate> | null | undefined): X509Certificate[] {
  const seen = new Set<Buffer>();
  for (let each = leaf; each?.raw && !seen.has(each.raw); each = each.issuerCertificate) seen.add(each.raw);
  return Array.from(seen, (der) => new X509Certificate(der));
}

/** Whether the path ends at a root, and has not gone through a namesake or an expired copy of an intermediate. */
function isWhole(path: readonly X509Certificate[]): boolean {
  const top = path.at(-1) as X509Certificate;
  if (top.subject !== top.issuer) return false;
  return path
    .slice(1, -1)
    .every((issuer, at) => isValidAt(validityOf(issuer), Date.now()) && path[at]?.verify(issuer.publicKey));
}

/** The copies do not keep alive the rest of what was sent, as Node.js' linked objects would. */
function listSent(socket: TLSSocket): X509Certificate[] {
  const sent: X509Certificate[] = [];
  for (let each = socket.getPeerX509Certificate(); each; each = each.issuerCertificate)
    sent.push(new X509Certificate(each.raw));
  return sent;
}

/** A client may have replaced an intermediate by the time that it expires. */
function timeUntilOutdated(issuers: readonly X509Certificate[]): number {
  const remaining = issuers.map((issuer) => validityOf(issuer).notAfter - Date.now());
  return Math.min(DAY, ...remaining.filter((time) => time > 0));
}
