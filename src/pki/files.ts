// Reading credentials from files. Every failure is a UsageError that names the file and never quotes it.
// Upstream: k8s.io/client-go/util/cert/io.go.
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { decodeText } from "../base/text.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import type { KeyPair } from "./issue.ts";
import { type PemBlock, pemBlocks } from "./pem.ts";

const READ_FAILURES = new Map([
  ["ENOENT", "there is no such file"],
  ["EACCES", "permission is denied"],
  ["EISDIR", "it is a directory"],
]);

export function readText(path: string): string {
  try {
    return decodeText(readFileSync(path), { fatal: false });
  } catch (thrown) {
    const cause = READ_FAILURES.get((thrown as NodeJS.ErrnoException).code ?? "") ?? messageOf(thrown);
    throw new UsageError(`cannot read ${path}: ${cause}`);
  }
}

export function readCertificates(path: string): [X509Certificate, ...X509Certificate[]] {
  return readBlocks(path, "certificate", /^CERTIFICATE$/, (pem) => new X509Certificate(pem));
}

/** The first private key of the file. */
export function readPrivateKey(path: string): KeyObject {
  return readBlocks(path, "private key", /PRIVATE KEY$/, createPrivateKey)[0];
}

/** The public key of each public key, private key and certificate in the file. */
export function readPublicKeys(path: string): KeyObject[] {
  return readBlocks(path, "key or certificate", /^CERTIFICATE$|(PUBLIC|PRIVATE) KEY$/, createPublicKey);
}

/** A certificate, followed by the rest of its chain, and the key that belongs to it. */
export function readKeyPair(certPath: string, keyPath: string): KeyPair {
  const chain = readCertificates(certPath);
  const key = readPrivateKey(keyPath);
  if (!chain[0].checkPrivateKey(key))
    throw new UsageError(`the key in ${keyPath} does not belong to the first certificate in ${certPath}`);
  return { cert: chain.join(""), key: privateKeyPem(key) };
}

function privateKeyPem(key: KeyObject): string {
  return key.export({ type: "pkcs8", format: "pem" }).toString();
}

function readBlocks<T>(path: string, what: string, label: RegExp, parse: (pem: string) => T): [T, ...T[]] {
  const text = readText(path);
  // The blocks before the cut would otherwise pass for the whole bundle.
  if (isCutShort(text)) throw new UsageError(`${path} is cut short: its last PEM block has no end`);
  const [first, ...rest] = pemBlocks(text).flatMap((block, index) =>
    label.test(block.label) ? [parseBlock(block, parse, `PEM block ${index + 1} (${block.label}) of ${path}`)] : [],
  );
  if (first === undefined) throw new UsageError(`${path} holds no ${what} in PEM form`);
  return [first, ...rest];
}

function isCutShort(text: string): boolean {
  const start = `\n${text}`.lastIndexOf("\n-----BEGIN");
  return start >= 0 && pemBlocks(text.slice(start)).length === 0;
}

function parseBlock<T>(block: PemBlock, parse: (pem: string) => T, place: string): T {
  if (block.label.startsWith("ENCRYPTED") || block.body.startsWith("Proc-Type:"))
    throw new UsageError(`${place} is encrypted: give a key without a passphrase`);
  try {
    return parse(block.text);
  } catch {
    throw new UsageError(`${place} is damaged or of an unknown kind`);
  }
}
