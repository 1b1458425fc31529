// Takes a backup: writes the objects and private keys of a data directory or of etcd to a backup file.
import type { Cipher } from "../store/cipher.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";
import {
  type BackupEntry,
  type BackupSource,
  type BackupSummary,
  checkedObject,
  DESCRIPTION_ENTRY,
  requireUsableKey,
  sealKeyEntry,
} from "./contents.ts";
import { writeBackupFile } from "./file.ts";
import { encodeBackup } from "./format.ts";

/**
 * Copies the stored bytes as they are, and fails on damage, which leaves an earlier backup in place. The cipher is used
 * only for private keys: to check encrypted ones, and to encrypt those that are stored in plain text.
 */
export async function backUp(
  source: BackupSource,
  path: string,
  cipher: Cipher | undefined,
  now: number,
): Promise<BackupSummary> {
  const description = { created: new Date(now).toISOString(), revision: source.revision };
  const keys: BackupEntry[] = [];
  let objects = 0;
  async function* entries(): AsyncIterable<BackupEntry> {
    yield { name: DESCRIPTION_ENTRY, value: Buffer.from(JSON.stringify(description)) };
    for await (const entry of source.entries) {
      if (entry.name.startsWith(PRIVATE_KEYS)) {
        requireUsableKey(entry, cipher);
        keys.push(sealKeyEntry(entry, cipher));
      } else {
        objects++;
        yield checkedObject(entry);
      }
    }
    yield* keys;
  }
  await writeBackupFile(path, encodeBackup(entries()));
  return { ...description, objects, keys };
}
