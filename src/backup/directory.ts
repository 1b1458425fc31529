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
import type { Entries, Entry, Source, Target } from "./contents.ts";
import { filesOfKey, keyFilesIn, readKeyFiles, removeKeyFiles, writeKeyFiles } from "./key-files.ts";
import { plainKey, textOfKey } from "./private-keys.ts";

const BATCH_BYTES = 4 * 1024 * 1024;

/**
 * Keys and objects are not in one transaction. Keys read earlier could lack the one that signed a token, and keys read
 * later could lack one that has been dropped since, so the view counts only if they are the same before and after.
 */
export async function directorySource(directory: string): Promise<Source> {
  if (!existsSync(join(directory, STORE_FILE)))
    throw new UsageError(`${directory} holds no store: give the --data-dir or the --etcd-servers of the server`);
  for (;;) {
    const keys = readKeyFiles(directory);
    const view = await viewJournal(directory);
    if (isDeepStrictEqual(keys, readKeyFiles(directory)))
      return { revision: view.revision, entries: entriesOf(keys, view), close: view.close };
    await view.close();
  }
}

function* entriesOf(keys: readonly Entry[], view: JournalView): Iterable<Entry> {
  yield* keys;
  for (const { key, value } of view.values()) yield { name: OBJECTS + key, value };
}

export function directoryTarget(directory: string, cipher: Cipher | undefined): Target {
  return {
    adaptKey(key) {
      const plain = plainKey(key.name.slice(PRIVATE_KEYS.length), textOfKey(key, cipher));
      filesOfKey(plain);
      return plain;
    },
    async fill(entries, base) {
      makeDirectory(directory);
      const unlock = await lockDirectory(directory);
      try {
        await fillLocked(directory, entries, base);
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

async function fillLocked(directory: string, entries: Entries, base: number): Promise<void> {
  const hasKeys = keyFilesIn(directory).length > 0;
  if (hasKeys && !existsSync(join(directory, STORE_FILE))) throw occupied(directory);
  const filler = new JournalFiller(directory);
  try {
    if (filler.state === "used" || (filler.state === "empty" && hasKeys)) throw occupied(directory);
    filler.begin();
    removeKeyFiles(directory);
    flushDirectory(directory);
    filler.finish(await copy(entries, directory, filler, base));
  } finally {
    await filler.close();
  }
}

/** Resolves to the last revision that it has used. */
async function copy(entries: Entries, directory: string, filler: JournalFiller, base: number): Promise<number> {
  const batch: Commit[] = [];
  let [revision, bytes] = [base, 0];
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

function occupied(directory: string): UsageError {
  return new UsageError(`${directory} already holds data or keys: move it aside, or pass another --data-dir`);
}
