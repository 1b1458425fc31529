// The certificates that a server's chain may end in. As in Go, any of them will do: a root, an intermediate or the leaf.
// Upstream: Go's crypto/x509/root_unix.go.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext, type SecureContextOptions } from "node:tls";

type TlsMaterial = Pick<SecureContextOptions, "cert" | "key"> & { readonly ca?: string | undefined };

/** Where Linux distributions and the BSDs keep their bundle. The first that exists counts. */
const SYSTEM_FILES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
  "/usr/local/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const MAX_CACHED_CONTEXTS = 32;

/** Parsing the system's roots blocks the process for tens of milliseconds, so it is not done for each connection. */
const contexts = new Map<string, SecureContext>();

/** TLS options that trust `ca` alone, or without it the system's roots, and present the client certificate if there is one. */
export function trustOptions({ ca, cert, key }: TlsMaterial): SecureContextOptions & { secureContext?: SecureContext } {
  // Node.js pools connections by `ca`, `cert` and `key`, so they are given beside a ready context too.
  return { ca, cert, key, allowPartialTrustChain: true, ...(!ca && { secureContext: systemTrust({ cert, key }) }) };
}

/** Trusts the system's roots, and `ca` beside them. */
export function systemTrust({ ca, cert, key }: TlsMaterial): SecureContext {
  const id = JSON.stringify([process.env.SSL_CERT_FILE, process.env.SSL_CERT_DIR, ca, cert, key]);
  const known = contexts.get(id);
  if (known) return known;
  const anchors = [...readSystemRoots(), ...(ca ? [ca] : [])];
  const context = tls.createSecureContext({ ca: anchors, cert, key, allowPartialTrustChain: true });
  if (contexts.size === MAX_CACHED_CONTEXTS) contexts.clear();
  contexts.set(id, context);
  return context;
}

/** SSL_CERT_FILE takes the place of the system's bundle, and SSL_CERT_DIR that of its folders. */
function readSystemRoots(): Set<string> {
  const { SSL_CERT_FILE: file, SSL_CERT_DIR: folders, NODE_EXTRA_CA_CERTS: extra } = process.env;
  const bundle = file || SYSTEM_FILES.find((path) => readCertificates(path).length > 0);
  const paths = [
    ...(bundle ? [bundle] : []),
    ...(folders ? folders.split(delimiter) : SYSTEM_FOLDERS).flatMap(listFiles),
  ];
  const found = paths.flatMap(readCertificates);
  // macOS and Windows keep their roots in no file, and a slim container image has none.
  const isComplete = !["darwin", "win32"].includes(process.platform) && (found.length > 0 || file || folders);
  return new Set([...found, ...(isComplete ? [] : builtInRoots()), ...(extra ? readCertificates(extra) : [])]);
}

/** Node.js can read the operating system's store from 22.15 on. */
function builtInRoots(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  return [...tls.rootCertificates, ...(getCACertificates?.("system") ?? [])];
}

function listFiles(folder: string): string[] {
  return emptyIfUnreadable(() => readdirSync(folder).map((name) => join(folder, name)));
}

function readCertificates(path: string): string[] {
  return emptyIfUnreadable(() => (statSync(path).isFile() && readFileSync(path, "latin1").match(CERTIFICATE)) || []);
}

/** As in Go, what cannot be read adds no trust and stops nothing. */
function emptyIfUnreadable(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
