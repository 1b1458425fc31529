// What a backup holds, and the interfaces of the storage that it is read from or restored to.
import { SECRETS } from "../model/types/core.ts";
import { type Cipher, openPrivate, sealPrivate } from "../store/cipher.ts";
import { isSealed } from "../store/encoding.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";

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

// A backup holds private keys in the form that etcd holds them in: sealed, or marked as plain text.

export function plainKeyEntry(name: string, text: string): BackupEntry {
  return { name: PRIVATE_KEYS + name, value: sealPrivate(undefined, name, text) };
}

export function openKeyEntry({ name, value }: BackupEntry, cipher: Cipher | undefined): string {
  return openPrivate(isSealed(value) ? cipher : undefined, name.slice(PRIVATE_KEYS.length), value);
}

/** Seals a plain key if the cipher encrypts Secrets. A sealed key stays as it is. */
export function sealKeyEntry(key: BackupEntry, cipher: Cipher | undefined): BackupEntry {
  if (isSealed(key.value) || !cipher?.encrypts(SECRETS)) return key;
  return { name: key.name, value: sealPrivate(cipher, key.name.slice(PRIVATE_KEYS.length), openKeyEntry(key, cipher)) };
}
