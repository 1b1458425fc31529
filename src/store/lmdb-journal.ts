// The journal on disk, in LMDB. A record is the key's length in four bytes, the key, and the value if there is one.
import { setTimeout as sleep } from "node:timers/promises";
import { type Database, open, type RootDatabase } from "lmdb";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { internalError, type StatusError, unavailable } from "../model/status.ts";
import { type Commit, STORE_FILE } from "./backend.ts";
import { unknownFormat } from "./encoding.ts";
import type { Journal, JournalEntry } from "./journal.ts";
import { lockDirectory, privateEnvironment } from "./lmdb-lock.ts";

export const FORMAT = 1;
/** In place of the format while a restore is under way. No release opens such a directory. */
export const RESTORING = 0;
const KEY_START = 4;
const COMMIT_ERROR_TIMEOUT_MS = 200;

interface StoreFile {
  readonly root: RootDatabase;
  readonly meta: Database<number, "format" | "revision">;
  readonly commits: Database<Buffer, number>;
}

export async function openLmdbJournal(directory: string): Promise<Journal> {
  const unlock = await lockDirectory(directory);
  try {
    return new LmdbJournal(directory, await openChecked(directory), unlock);
  } catch (thrown) {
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

export function openCommits(root: RootDatabase): Database<Buffer, number> {
  return root.openDB("commits", { encoding: "binary" });
}

export function openMeta(root: RootDatabase): Database<number, "format" | "revision"> {
  return root.openDB("meta", { encoding: "json" });
}

async function openChecked(directory: string): Promise<StoreFile> {
  const root = openStoreFile(directory);
  try {
    const meta = openMeta(root);
    const format = meta.get("format");
    if (format === undefined) meta.putSync("format", FORMAT);
    else requireFormat(format, directory);
    return { root, meta, commits: openCommits(root) };
  } catch (thrown) {
    await root.close();
    throw thrown;
  }
}

export function requireFormat(format: number | undefined, directory: string): void {
  if (format === RESTORING)
    throw new UsageError(`a restore into ${directory} was cut off: run kubevouch restore again`);
  if (format !== FORMAT) throw unknownFormat(`the data directory ${directory}`, format, FORMAT);
}

class LmdbJournal implements Journal {
  readonly #directory: string;
  readonly #unlock: () => Promise<void>;
  #file: StoreFile;
  #lastRevision: number;
  /** Why the file can no longer be used. */
  #failure: string | undefined;

  constructor(directory: string, file: StoreFile, unlock: () => Promise<void>) {
    this.#directory = directory;
    this.#file = file;
    this.#lastRevision = readRevision(file);
    this.#unlock = unlock;
  }

  get lastRevision(): number {
    return this.#lastRevision;
  }

  *entries(): Iterable<JournalEntry> {
    const { commits } = this.#file;
    // A range of values would allocate a copy of each.
    for (const revision of commits.getKeys()) {
      const record = commits.getBinaryFast(revision) as Buffer;
      const end = keyEnd(record);
      yield { revision, key: record.toString("utf8", KEY_START, end), deleted: end === record.length };
    }
  }

  read(revision: number): Uint8Array | undefined {
    const record = this.#file.commits.getBinaryFast(revision);
    return record?.subarray(keyEnd(record), record.length);
  }

  async write(added: readonly Commit[], dropped: readonly number[]): Promise<void> {
    this.requireSound();
    const { root, meta, commits } = this.#file;
    const last = added.at(-1);
    try {
      await root.batch(() => {
        for (const commit of added) commits.put(commit.revision, encodeRecord(commit));
        for (const revision of dropped) commits.remove(revision);
        if (last) meta.put("revision", last.revision);
      });
    } catch (thrown) {
      const { commitError } = thrown as { commitError?: Promise<never> };
      const refusal = commitError ? notStored(await awaitCommitError(commitError)) : thrown;
      if (!isReadable(this.#file)) await this.#reopen();
      this.requireSound();
      throw refusal;
    }
    if (last) this.#lastRevision = last.revision;
  }

  requireSound(): void {
    if (this.#failure)
      throw unavailable(`the server lost its store in a failed write, and needs a restart: ${this.#failure}`);
  }

  async close(): Promise<void> {
    await this.#file.root.close();
    await this.#unlock();
  }

  /** Once a commit has failed at its meta page, LMDB refuses every read, and lmdb never answers another write. */
  async #reopen(): Promise<void> {
    try {
      await this.#file.root.close();
      this.#file = await openChecked(this.#directory);
      if (readRevision(this.#file) !== this.#lastRevision)
        this.#failure = "the file is not as it was before that write";
    } catch (thrown) {
      this.#failure = `the file cannot be opened again (${shortMessage(thrown)})`;
    }
  }
}

function readRevision({ meta }: StoreFile): number {
  return meta.get("revision") ?? 0;
}

function isReadable(file: StoreFile): boolean {
  try {
    // A read transaction from before the failure would still answer.
    file.root.resetReadTxn();
    readRevision(file);
    return true;
  } catch {
    return false;
  }
}

/**
 * lmdb gives the cause of a failed commit in a second promise, which would end the process if nobody awaited it. It
 * never settles that one for EPERM or ENOENT, whose numbers it takes for reports of progress.
 */
function awaitCommitError(commitError: Promise<never>): Promise<unknown> {
  return Promise.race([commitError.catch((cause) => cause), sleep(COMMIT_ERROR_TIMEOUT_MS, "see its log")]);
}

/**
 * The transaction was rolled back, though its request may have made others before. LMDB reports a write that a full
 * disk cut short as an input/output error.
 */
function notStored(cause: unknown): StatusError {
  return internalError(
    `a write was not stored: the server cannot write to its disk, which may be full (${shortMessage(cause)})`,
  );
}

/** Without LMDB's details, which are not for a client. */
function shortMessage(cause: unknown): string {
  return messageOf(cause).replace(/:.*/s, "");
}

function keyEnd(record: Buffer): number {
  return KEY_START + record.readUInt32BE(0);
}

export function decodeRecord({ key: revision, value: record }: { key: number; value: Buffer }): Commit {
  const end = keyEnd(record);
  const value = end === record.length ? undefined : record.subarray(end);
  return { revision, key: record.toString("utf8", KEY_START, end), value };
}

export function encodeRecord({ key, value = new Uint8Array() }: Commit): Buffer {
  const keyLength = Buffer.byteLength(key);
  const record = Buffer.allocUnsafe(KEY_START + keyLength + value.length);
  record.writeUInt32BE(keyLength);
  record.write(key, KEY_START);
  record.set(value, KEY_START + keyLength);
  return record;
}
