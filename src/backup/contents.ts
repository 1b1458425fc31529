// What a backup holds, and the interfaces of the storage that it is read from or restored to.
import { UsageError } from "../base/usage-error.ts";
import { SECRETS } from "../model/types/core.ts";
import { AUTHORITY, TOKEN_KEYS } from "../pki/key-folder.ts";
import { parseAuthority } from "../pki/shared-authority.ts";
import { toChecksummed } from "../store/checksum.ts";
import { type Cipher, openPrivate, sealPrivate } from "../store/cipher.ts";
import { isSealed } from "../store/encoding.ts";
import { OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { decodeKeyRecords } from "../tokens/key-records.ts";

/** The name of the entry that says when the backup was taken, and at which revision. */
export const DESCRIPTION_ENTRY = "backup";

/** `objects/RESOURCE/NAMESPACE/NAME` or `keys/NAME`, with the bytes that are stored for it. */
export interface BackupEntry {
  readonly name: string;
  readonly value: Uint8Array;
}

export type BackupEntries = Iterable<BackupEntry> | AsyncIterable<BackupEntry>;

/** A data directory or an etcd prefix, as it was at one revision. */
export interface BackupSource {
  readonly revision: number;
  readonly entries: BackupEntries;
  close?(): Promise<void>;
}

export interface RestoreTarget {
  /** Converts a private key to the form that this storage keeps. Throws if it cannot, or must not, be stored. */
  adaptKey(entry: BackupEntry): BackupEntry;
  /**
   * Stores the entries, each at its own revision above `baseRevision`. Throws if there is data already. No server
   * starts on an unfinished restore, and another call starts it afresh.
   */
  fill(entries: BackupEntries, baseRevision: number): Promise<void>;
}

export interface BackupSummary {
  /** An RFC 3339 time. */
  readonly created: string;
  readonly revision: number;
  readonly objects: number;
  readonly keys: readonly BackupEntry[];
}

/** Throws if the object is damaged. One of format 1 gets its checksum. */
export function checkedObject({ name, value }: BackupEntry): BackupEntry {
  return { name, value: toChecksummed(name.slice(OBJECTS.length), value) };
}

// A backup holds private keys in the form that etcd holds them in: sealed, or marked as plain text.

export function plainKeyEntry(name: string, text: string): BackupEntry {
  return { name: PRIVATE_KEYS + name, value: sealPrivate(undefined, name, text) };
}

export function openKeyEntry({ name, value }: BackupEntry, cipher: Cipher | undefined): string {
  return openPrivate(isSealed(value) ? cipher : undefined, name.slice(PRIVATE_KEYS.length), value);
}

/** Throws if a server could not start with this key. An encrypted one is checked only where there is a cipher. */
export function requireUsableKey(key: BackupEntry, cipher: Cipher | undefined): void {
  if (isSealed(key.value) && !cipher) return;
  const text = openKeyEntry(key, cipher);
  if (key.name === PRIVATE_KEYS + TOKEN_KEYS) decodeKeyRecords(text, key.name);
  if (key.name === PRIVATE_KEYS + AUTHORITY && !parseAuthority(text))
    throw new UsageError(`${key.name} is not a certificate with its key: restore an earlier backup`);
}

/** Seals a plain key if the cipher encrypts Secrets. A sealed key stays as it is. */
export function sealKeyEntry(key: BackupEntry, cipher: Cipher | undefined): BackupEntry {
  if (isSealed(key.value) || !cipher?.encrypts(SECRETS)) return key;
  return { name: key.name, value: sealPrivate(cipher, key.name.slice(PRIVATE_KEYS.length), openKeyEntry(key, cipher)) };
}
