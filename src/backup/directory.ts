// A data directory as the source or the target of a backup.
import { chmodSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/usage-error.ts";
import { flushDirectory } from "../pki/private-file.ts";
import { type Commit, STORE_FILE } from "../store/backend.ts";
import type { Cipher } from "../store/cipher.ts";
import { OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { lockDirectory } from "../store/lmdb-lock.ts";
import { JournalFiller, type JournalView, viewJournal } from "../store/lmdb-transfer.ts";
import {
  type BackupEntries,
  type BackupEntry,
  type BackupSource,
  openKeyEntry,
  plainKeyEntry,
  type RestoreTarget,
} from "./contents.ts";
import { listKeyFiles, readKeyFiles, removeKeyFiles, toKeyFiles, writeKeyFiles } from "./key-files.ts";

const BATCH_BYTES = 4 * 1024 * 1024;

/**
 * Key files and objects cannot be read in one transaction. Keys read first could lack one that signed a stored token,
 * and keys read last could lack one dropped since. So this retries until the keys are the same before and after.
 */
export async function directorySource(directory: string): Promise<BackupSource> {
  if (!existsSync(join(directory, STORE_FILE)))
    throw new UsageError(`${directory} holds no store: give the --data-dir or the --etcd-servers of the server`);
  for (;;) {
    const keys = readKeyFiles(directory);
    const view = await viewJournal(directory);
    if (isDeepStrictEqual(keys, readKeyFiles(directory)))
      return { revision: view.revision, entries: readEntries(keys, view), close: view.close };
    await view.close();
  }
}

function* readEntries(keys: readonly BackupEntry[], view: JournalView): Iterable<BackupEntry> {
  yield* keys;
  for (const { key, value } of view.values()) yield { name: OBJECTS + key, value };
}

export function directoryTarget(directory: string, cipher: Cipher | undefined): RestoreTarget {
  return {
    adaptKey(key) {
      const plain = plainKeyEntry(key.name.slice(PRIVATE_KEYS.length), openKeyEntry(key, cipher));
      toKeyFiles(plain); // Throws now, before anything is written, if the key has no files.
      return plain;
    },
    async fill(entries, baseRevision) {
      makeDirectory(directory);
      const unlock = await lockDirectory(directory);
      try {
        await fillLocked(directory, entries, baseRevision);
      } finally {
        await unlock();
      }
    },
  };
}

function makeDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (readdirSync(directory).length === 0) chmodSync(directory, 0o700);
  flushDirectory(dirname(resolve(directory)));
}

async function fillLocked(directory: string, entries: BackupEntries, baseRevision: number): Promise<void> {
  const hasKeys = listKeyFiles(directory).length > 0;
  if (hasKeys && !existsSync(join(directory, STORE_FILE))) throw notEmptyError(directory);
  const filler = new JournalFiller(directory);
  try {
    if (filler.state === "used" || (filler.state === "empty" && hasKeys)) throw notEmptyError(directory);
    filler.begin();
    removeKeyFiles(directory);
    flushDirectory(directory);
    filler.finish(await copyEntries(entries, directory, filler, baseRevision));
  } finally {
    await filler.close();
  }
}

/** Resolves to the last revision that it has used. */
async function copyEntries(
  entries: BackupEntries,
  directory: string,
  filler: JournalFiller,
  baseRevision: number,
): Promise<number> {
  const batch: Commit[] = [];
  let [revision, bytes] = [baseRevision, 0];
  for await (const { name, value } of entries) {
    if (name.startsWith(PRIVATE_KEYS)) writeKeyFiles(directory, { name, value });
    else batch.push({ revision: ++revision, key: name.slice(OBJECTS.length), value });
    bytes += value.length;
    if (bytes < BATCH_BYTES) continue;
    filler.add(batch.splice(0));
    bytes = 0;
  }
  filler.add(batch);
  return revision;
}

function notEmptyError(directory: string): UsageError {
  return new UsageError(`${directory} already holds data or keys: move it aside, or pass another --data-dir`);
}
