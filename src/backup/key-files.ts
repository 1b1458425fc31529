// The generated keys of a data directory that credentials depend on. A server makes the others again.
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../model/usage-error.ts";
import { readKeyPair, readText } from "../pki/files.ts";
import { removeDrafts, writePrivateFile } from "../pki/private-file.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";
import type { Entry } from "./contents.ts";
import { plainKey, textOfKey } from "./private-keys.ts";

const [CA, CA_CERT, CA_KEY] = ["ca", "ca.crt", "ca.key"];
const [TOKEN_KEYS, TOKEN_KEYS_FILE] = ["service-account-keys", "service-account-keys.json"];

export function keyFilesIn(directory: string): string[] {
  const exists = (name: string): unknown => lstatSync(join(directory, name), { throwIfNoEntry: false });
  return [CA_CERT, CA_KEY, TOKEN_KEYS_FILE].filter(exists);
}

export function readKeyFiles(directory: string): Entry[] {
  const files = keyFilesIn(directory);
  const keys: Entry[] = [];
  if (files.includes(CA_CERT) || files.includes(CA_KEY))
    keys.push(plainKey(CA, JSON.stringify(readKeyPair(join(directory, CA_CERT), join(directory, CA_KEY)))));
  if (files.includes(TOKEN_KEYS_FILE)) keys.push(plainKey(TOKEN_KEYS, readText(join(directory, TOKEN_KEYS_FILE))));
  return keys;
}

/** The files that hold a plain key, by name. */
export function filesOfKey(key: Entry): [name: string, text: string][] {
  const text = textOfKey(key, undefined);
  if (key.name === PRIVATE_KEYS + TOKEN_KEYS) return [[TOKEN_KEYS_FILE, text]];
  if (key.name !== PRIVATE_KEYS + CA)
    throw new UsageError(`a data directory has no place for ${key.name}: use a newer kubevouch`);
  const pair = parseAuthority(text);
  return [
    [CA_KEY, pair.key],
    [CA_CERT, pair.cert],
  ];
}

export function writeKeyFiles(directory: string, key: Entry): void {
  for (const [name, text] of filesOfKey(key)) writePrivateFile(join(directory, name), text);
}

export function removeKeyFiles(directory: string): void {
  for (const name of [CA_CERT, CA_KEY, TOKEN_KEYS_FILE]) {
    rmSync(join(directory, name), { force: true });
    removeDrafts(join(directory, name));
  }
}

function parseAuthority(text: string): { cert: string; key: string } {
  try {
    const { cert, key } = JSON.parse(text);
    if (typeof cert === "string" && typeof key === "string") return { cert, key };
  } catch {
    // The parser's own message would quote the key.
  }
  throw new UsageError("the backup's CA is not a certificate with its key: restore another backup");
}
