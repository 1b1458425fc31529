// The journal on disk. docs/architecture.md describes the format.
import { type Database, open, type RootDatabase } from "lmdb";
import { internalError, type StatusError } from "../model/status.ts";
import { messageOf, UsageError } from "../model/usage-error.ts";
import { type Commit, STORE_FILE } from "./backend.ts";
import { unknownFormat } from "./encoding.ts";
import type { Journal, JournalEntry } from "./journal.ts";
import { lockDirectory, privateEnvironment } from "./lmdb-lock.ts";

export const FORMAT = 1;
/** In place of the format while a restore is under way. No release opens such a directory. */
export const RESTORING = 0;
const KEY_START = 4;

export async function openLmdbJournal(directory: string): Promise<Journal> {
  const unlock = await lockDirectory(directory);
  let root: RootDatabase | undefined;
  try {
    root = openStoreFile(directory);
    checkFormat(root, directory);
    return new LmdbJournal(root, unlock);
  } catch (thrown) {
    await root?.close();
    await unlock();
    if (thrown instanceof UsageError) throw thrown;
    throw new UsageError(`cannot open the store in ${directory}: ${messageOf(thrown)}`);
  }
}

export function openStoreFile(directory: string): RootDatabase {
  // With overlapping sync, a commit would be acknowledged before it is flushed.
  // Batching by event turn makes a promise that nobody gets, whose rejection on a full disk would end the process.
  return open({ ...privateEnvironment(directory, STORE_FILE), overlappingSync: false, eventTurnBatching: false });
}

export function commitsOf(root: RootDatabase): Database<Buffer, number> {
  return root.openDB("commits", { encoding: "binary" });
}

export function metaOf(root: RootDatabase): Database<number, "format" | "revision"> {
  return root.openDB("meta", { encoding: "json" });
}

function checkFormat(root: RootDatabase, directory: string): void {
  const meta = metaOf(root);
  const format = meta.get("format");
  if (format === undefined) meta.putSync("format", FORMAT);
  else requireFormat(format, directory);
}

export function requireFormat(format: number | undefined, directory: string): void {
  if (format === RESTORING)
    throw new UsageError(`a restore into ${directory} was cut off: run kubevouch restore again`);
  if (format !== FORMAT) throw unknownFormat(`the data directory ${directory}`, format, FORMAT);
}

class LmdbJournal implements Journal {
  readonly #root: RootDatabase;
  readonly #meta: Database<number, "format" | "revision">;
  readonly #commits: Database<Buffer, number>;
  readonly #unlock: () => Promise<void>;

  constructor(root: RootDatabase, unlock: () => Promise<void>) {
    this.#root = root;
    this.#meta = metaOf(root);
    this.#commits = commitsOf(root);
    this.#unlock = unlock;
  }

  get lastRevision(): number {
    return this.#meta.get("revision") ?? 0;
  }

  *entries(): Iterable<JournalEntry> {
    // A range of values would allocate a copy of each.
    for (const revision of this.#commits.getKeys()) {
      const record = this.#commits.getBinaryFast(revision) as Buffer;
      const end = keyEnd(record);
      yield { revision, key: record.toString("utf8", KEY_START, end), deleted: end === record.length };
    }
  }

  read(revision: number): Uint8Array | undefined {
    const record = this.#commits.getBinaryFast(revision);
    return record?.subarray(keyEnd(record), record.length);
  }

  async write(commits: readonly Commit[], dropped: readonly number[]): Promise<void> {
    const last = commits.at(-1);
    try {
      await this.#root.batch(() => {
        for (const commit of commits) this.#commits.put(commit.revision, recordOf(commit));
        for (const revision of dropped) this.#commits.remove(revision);
        if (last) this.#meta.put("revision", last.revision);
      });
    } catch (thrown) {
      // lmdb gives the cause in a second promise, which would end the process if nobody awaited it.
      const { commitError } = thrown as { commitError?: Promise<never> };
      throw commitError ? await commitError.catch(notStored) : thrown;
    }
  }

  async close(): Promise<void> {
    await this.#root.close();
    await this.#unlock();
  }
}

/** The transaction was rolled back. LMDB reports a write that a full disk cut short as an input/output error. */
function notStored(cause: unknown): StatusError {
  const [reason] = messageOf(cause).split(":");
  return internalError(`nothing was stored: the server cannot write to its disk, which may be full (${reason})`);
}

function keyEnd(record: Buffer): number {
  return KEY_START + record.readUInt32BE(0);
}

export function commitOf({ key: revision, value: record }: { key: number; value: Buffer }): Commit {
  const end = keyEnd(record);
  const value = end === record.length ? undefined : record.subarray(end);
  return { revision, key: record.toString("utf8", KEY_START, end), value };
}

export function recordOf({ key, value = new Uint8Array() }: Commit): Buffer {
  const keyLength = Buffer.byteLength(key);
  const record = Buffer.allocUnsafe(KEY_START + keyLength + value.length);
  record.writeUInt32BE(keyLength);
  record.write(key, KEY_START);
  record.set(value, KEY_START + keyLength);
  return record;
}
