// Keeps a kubelet-serving certificate from naming the server, where flags give that signer a CA that the server's
// clients trust. The generated CA of that signer is a separate root, and needs no such check.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { KeyPair } from "../../pki/issue.ts";
import { pemBlocks } from "../../pki/pem.ts";

/** Read at each use, since the files may change. */
export interface ServerIdentity {
  readonly serving: Pick<KeyPair, "cert">;
  /** What clients verify the server with, in PEM form. */
  readonly rootCa: string;
}

/** Returns why this certificate, which `ca` has signed, must not be handed out, or undefined. */
export function validateNotServer(issued: X509Certificate, ca: KeyPair, server: ServerIdentity): string | undefined {
  const serving = parseBundle(server.serving.cert);
  if (!sharesTrust(parseBundle(ca.cert), [...serving, ...parseBundle(server.rootCa)])) return undefined;
  const own = serving.slice(0, 1).flatMap(hostsOf);
  const taken = hostsOf(issued).find((host) => own.some((name) => overlaps(host, name)));
  if (taken === undefined) return undefined;
  return `the name ${taken} would let it pose as the API server: leave it out, or give this signer a CA of its own with --cluster-signing-kubelet-serving-cert-file`;
}

function parseBundle(pem: string): X509Certificate[] {
  return pemBlocks(pem).flatMap(({ label, text }) => (label === "CERTIFICATE" ? [new X509Certificate(text)] : []));
}

/** Whether the signer's chain meets the server's: in one key, one issuer, or a signature of one by the other. */
function sharesTrust(signer: readonly X509Certificate[], server: readonly X509Certificate[]): boolean {
  return signer.some((a) =>
    server.some(
      (b) => a.publicKey.equals(b.publicKey) || a.issuer === b.issuer || a.verify(b.publicKey) || b.verify(a.publicKey),
    ),
  );
}

/** Node.js writes a name with a comma or a quote as a JSON string with escapes, so ", " only ever separates names. */
function hostsOf({ subjectAltName = "" }: X509Certificate): string[] {
  return subjectAltName.split(", ").flatMap((entry) => {
    const [, value] = /^(?:DNS|IP Address):(.*)$/.exec(entry) ?? [];
    return value === undefined ? [] : [normalizeHost(value)];
  });
}

/** Clients ignore case and a final dot, and take an IPv4-mapped address for the IPv4 one. */
function normalizeHost(name: string): string {
  const host = name.trim().toLowerCase().replace(/\.+$/, "");
  if (isIP(host) !== 6 || host.includes("%")) return host;
  const short = new URL(`https://[${host}]`).hostname.slice(1, -1);
  const [, high, low] = /^::ffff:(\w+):(\w+)$/.exec(short) ?? [];
  return high && low ? Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".") : short;
}

/** Whether some host could match both. A label with a "*" counts as matching any, since clients differ on `a*`. */
function overlaps(first: string, second: string): boolean {
  const [a, b] = [first.split("."), second.split(".")];
  return a.length === b.length && a.every((label, at) => label === b[at] || `${label}${b[at]}`.includes("*"));
}
