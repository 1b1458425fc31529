// A data directory as the source or the target of a backup.
import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/usage-error.ts";
import { flushDirectory } from "../pki/private-file.ts";
import { STORE_FILE } from "../store/backend.ts";
import type { Cipher } from "../store/cipher.ts";
import { LOCK_FILE, RESTORE_FILE, REVISION_FILE, unmarkFirstStart } from "../store/data-directory.ts";
import { OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { FORMAT, UNFINISHED } from "../store/lmdb/format.ts";
import { lockDirectory } from "../store/lmdb/lock.ts";
import { readMetaPages } from "../store/lmdb/pages.ts";
import { latestRecords, requireUndamaged, scanAnyFormat, withStoreFile } from "../store/lmdb/scan.ts";
import { JournalFiller, type JournalView, requireStoreFile, viewJournal } from "../store/lmdb/transfer.ts";
import {
  type BackupEntries,
  type BackupEntry,
  type BackupSource,
  openKeyEntry,
  plainKeyEntry,
  type RestoreTarget,
} from "./contents.ts";
import { listKeyFiles, readKeyFiles, removeKeyFiles, toKeyFiles, writeKeyFiles } from "./key-files.ts";

/**
 * Key files and objects cannot be read in one transaction. Keys read first could lack one that signed a stored token,
 * and keys read last could lack one dropped since. So this retries until the keys are the same before and after.
 */
export async function directorySource(directory: string): Promise<BackupSource> {
  requireStoreFile(directory);
  for (;;) {
    const keys = readKeyFiles(directory);
    const view = await viewJournal(directory);
    if (isDeepStrictEqual(keys, readKeyFiles(directory)))
      return { revision: view.scan.state.revision, entries: readEntries(directory, keys, view), close: view.close };
    await view.close();
  }
}

function* readEntries(directory: string, keys: readonly BackupEntry[], view: JournalView): Iterable<BackupEntry> {
  requireUndamaged(directory, view.scan);
  yield* keys;
  for (const record of latestRecords(view.scan)) yield { name: OBJECTS + record.key, value: view.read(record) };
}

export function directoryTarget(directory: string, cipher: Cipher | undefined): RestoreTarget {
  return {
    adaptKey(key) {
      const plain = plainKeyEntry(key.name.slice(PRIVATE_KEYS.length), openKeyEntry(key, cipher));
      toKeyFiles(plain); // Throws now, before anything is written, if the key has no files.
      return plain;
    },
    async fill(entries, baseRevision) {
      if (!existsSync(directory)) makeMarkedDirectory(directory);
      else if (readdirSync(directory).length === 0) chmodSync(directory, 0o700);
      // Taking the lock makes files, so the mark comes first, unless a server may be at work here.
      if (!existsSync(join(directory, LOCK_FILE)) && !holdsData(directory)) mark(directory);
      const unlock = await lockDirectory(directory);
      try {
        await fillLocked(directory, entries, baseRevision);
      } finally {
        await unlock();
      }
    },
  };
}

/** A directory that the restore makes is never without its mark, or a server would take it for a new one. */
function makeMarkedDirectory(directory: string): void {
  const path = resolve(directory);
  const draft = `${path}.${randomUUID()}.tmp`;
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    mark(draft);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  flushDirectory(dirname(path));
}

function mark(directory: string): void {
  writeFileSync(join(directory, RESTORE_FILE), "", { mode: 0o600 });
  flushDirectory(directory);
}

/** Whether a restore would destroy something. What an earlier one left unfinished does not count. */
function holdsData(directory: string): boolean {
  if (existsSync(join(directory, RESTORE_FILE))) return false;
  const hasKeys = listKeyFiles(directory).length > 0;
  const path = join(directory, STORE_FILE);
  if (!statSync(path, { throwIfNoEntry: false })?.size) return hasKeys;
  return withStoreFile(path, (descriptor) => {
    if (!readMetaPages(descriptor)) return true;
    const { format = FORMAT, state, damage } = scanAnyFormat(directory, descriptor);
    if (format === UNFINISHED) return false;
    return hasKeys || format > FORMAT || state.revision > 0 || damage.length > 0;
  });
}

async function fillLocked(directory: string, entries: BackupEntries, baseRevision: number): Promise<void> {
  if (holdsData(directory))
    throw new UsageError(`${directory} already holds data or keys: move it aside, or pass another --data-dir`);
  mark(directory);
  removeKeyFiles(directory);
  rmSync(join(directory, REVISION_FILE), { force: true });
  const filler = await JournalFiller.create(join(directory, STORE_FILE));
  try {
    let revision = baseRevision;
    for await (const { name, value } of entries) {
      if (name.startsWith(PRIVATE_KEYS)) writeKeyFiles(directory, { name, value });
      else filler.add(++revision, name.slice(OBJECTS.length), value);
    }
    filler.finish(revision);
  } finally {
    await filler.close();
  }
  flushDirectory(directory);
  unmarkFirstStart(directory);
  rmSync(join(directory, RESTORE_FILE));
  flushDirectory(directory);
}
