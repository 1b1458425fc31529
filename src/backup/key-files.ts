// Reads and writes the private keys of a data directory that issued credentials depend on: the CA and the token keys. A
// server regenerates all others.
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../base/usage-error.ts";
import { readKeyPair, readText } from "../pki/files.ts";
import { AUTHORITY, CA_CERT_FILE, CA_KEY_FILE, TOKEN_KEYS, TOKEN_KEYS_FILE } from "../pki/key-folder.ts";
import { removeTemporaryFiles, writePrivateFile } from "../pki/private-file.ts";
import { parseAuthority } from "../pki/shared-authority.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { type BackupEntry, openKeyEntry, plainKeyEntry } from "./contents.ts";

const KEY_FILES = [CA_CERT_FILE, CA_KEY_FILE, TOKEN_KEYS_FILE];

export function listKeyFiles(directory: string): string[] {
  const exists = (name: string): unknown => lstatSync(join(directory, name), { throwIfNoEntry: false });
  return KEY_FILES.filter(exists);
}

export function readKeyFiles(directory: string): BackupEntry[] {
  const files = listKeyFiles(directory);
  const keys: BackupEntry[] = [];
  if (files.includes(CA_CERT_FILE) || files.includes(CA_KEY_FILE))
    keys.push(
      plainKeyEntry(
        AUTHORITY,
        JSON.stringify(readKeyPair(join(directory, CA_CERT_FILE), join(directory, CA_KEY_FILE))),
      ),
    );
  if (files.includes(TOKEN_KEYS_FILE)) keys.push(plainKeyEntry(TOKEN_KEYS, readText(join(directory, TOKEN_KEYS_FILE))));
  return keys;
}

/** Returns the name and content of each file for a plain key entry. Throws for an unknown or malformed key. */
export function toKeyFiles(key: BackupEntry): [name: string, text: string][] {
  const text = openKeyEntry(key, undefined);
  if (key.name === PRIVATE_KEYS + TOKEN_KEYS) return [[TOKEN_KEYS_FILE, text]];
  if (key.name !== PRIVATE_KEYS + AUTHORITY)
    throw new UsageError(`a data directory has no place for ${key.name}: use a newer kubevouch`);
  const pair = parseAuthority(text);
  if (!pair) throw new UsageError("the backup's CA is not a certificate with its key: restore another backup");
  return [
    [CA_KEY_FILE, pair.key],
    [CA_CERT_FILE, pair.cert],
  ];
}

export function writeKeyFiles(directory: string, key: BackupEntry): void {
  for (const [name, text] of toKeyFiles(key)) writePrivateFile(join(directory, name), text);
}

export function removeKeyFiles(directory: string): void {
  for (const name of KEY_FILES) {
    rmSync(join(directory, name), { force: true });
    removeTemporaryFiles(join(directory, name));
  }
}
