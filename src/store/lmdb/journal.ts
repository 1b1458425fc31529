// The journal on disk, in LMDB. LMDB opens a file only after a scan has found it whole.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { type StatusError, unavailable } from "../../model/status.ts";
import { type Commit, STORE_FILE } from "../backend.ts";
import {
  findSignOfUse,
  markIfFirstStart,
  RevisionMark,
  requireNoRestore,
  requireUnused,
  unmarkFirstStart,
} from "../data-directory.ts";
import { type Journal, type JournalEntry, notStored } from "../journal.ts";
import {
  declareWhole,
  EMPTY_STATE,
  FORMAT,
  openStoreFile,
  putRecord,
  revisionKey,
  type State,
  type StoreFile,
  stateAfter,
  valueStart,
  withStateChecksum,
} from "./format.ts";
import { lockDirectory } from "./lock.ts";
import { Room } from "./room.ts";
import { requireUndamaged, type Scan, scanStore, withStoreFile } from "./scan.ts";
import { rewriteStore } from "./transfer.ts";

const COMMIT_ERROR_TIMEOUT_MS = 200;
/** Two pages, at the smallest size that LMDB gives them. A file of at most this size holds no record. */
const META_PAGES_BYTES = 2 * 4096;

export async function openLmdbJournal(directory: string, unsafeNoFsync = false): Promise<Journal> {
  let unlock: (() => Promise<void>) | undefined;
  try {
    markIfFirstStart(directory);
    unlock = await lockDirectory(directory);
    const scan = await findStore(directory);
    const file = await openStoreFile(join(directory, STORE_FILE), unsafeNoFsync);
    try {
      if (!scan) declareWhole(file, EMPTY_STATE);
      unmarkFirstStart(directory);
      return new LmdbJournal(directory, file, scan ?? { state: EMPTY_STATE, records: [] }, unlock);
    } catch (thrown) {
      await file.root.close();
      throw thrown;
    }
  } catch (thrown) {
    await unlock?.();
    if (thrown instanceof UsageError) throw thrown;
    throw new UsageError(`cannot open the store in ${directory}: ${messageOf(thrown)}`);
  }
}

/** Brings the store to the present format. Undefined if the directory is new, or its first start was cut off. */
async function findStore(directory: string): Promise<Scan | undefined> {
  requireNoRestore(directory);
  const path = join(directory, STORE_FILE);
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size === 0 || (size <= META_PAGES_BYTES && !findSignOfUse(directory))) {
    requireUnused(directory);
    if (size > 0) rmSync(path);
    return undefined;
  }
  const scan = withStoreFile(path, (descriptor) => scanStore(directory, descriptor));
  requireUndamaged(directory, scan);
  if (scan.format === FORMAT) return scan;
  if (scan.format === undefined) return void requireUnused(directory);
  await rewriteStore(directory, scan, scan.state.revision).catch((thrown) => {
    throw new UsageError(
      `cannot bring ${path} to format ${FORMAT} (${shortMessage(thrown)}): it is unchanged, and needs room for a copy beside it`,
    );
  });
  return findStore(directory);
}

class LmdbJournal implements Journal {
  readonly #path: string;
  readonly #unlock: () => Promise<void>;
  readonly #mark: RevisionMark;
  readonly #room: Room;
  #file: StoreFile;
  #state: State;
  #entries: readonly JournalEntry[];
  /** Why the file can no longer be used. */
  #failure: string | undefined;

  constructor(directory: string, file: StoreFile, scan: Pick<Scan, "state" | "records">, unlock: () => Promise<void>) {
    this.#path = join(directory, STORE_FILE);
    this.#file = file;
    this.#state = scan.state;
    this.#entries = scan.records;
    this.#unlock = unlock;
    this.#room = new Room(this.#path);
    this.#room.make(file, 0);
    this.#mark = new RevisionMark(directory);
    this.#mark.set(this.lastRevision);
  }

  get lastRevision(): number {
    return this.#state.revision;
  }

  takeEntries(): Iterable<JournalEntry> {
    const entries = this.#entries;
    this.#entries = [];
    return entries;
  }

  read(revision: number): Uint8Array | undefined {
    const record = this.#file.commits.getBinaryFast(revisionKey(revision));
    return record?.subarray(valueStart(record), record.length);
  }

  makeRoom(bytes: number): number {
    this.requireSound();
    return this.#room.make(this.#file, bytes);
  }

  async write(added: readonly Commit[], released: readonly number[]): Promise<void> {
    this.requireSound();
    const { root, meta, commits } = this.#file;
    // A backup that was killed leaves its reader behind, and LMDB would reuse no page that was freed since.
    root.readerCheck();
    // A revision that was counted out twice would make the next start refuse the file.
    const dropped = [...new Set(released)].filter((revision) => commits.doesExist(revisionKey(revision)));
    const state = { ...stateAfter(this.#state, added, dropped), bytes: this.#room.fileBytes };
    try {
      await root.batch(() => {
        for (const commit of added) putRecord(this.#file, commit);
        for (const revision of dropped) commits.remove(revisionKey(revision));
        meta.put("state", withStateChecksum(state));
      });
    } catch (thrown) {
      const { commitError } = thrown as { commitError?: Promise<never> };
      const refusal = commitError ? commitFailure(await awaitCommitError(commitError)) : thrown;
      if (!isReadable(this.#file)) await this.#reopen();
      this.requireSound();
      throw refusal;
    }
    this.#state = state;
    this.#mark.set(state.revision);
  }

  requireSound(): void {
    if (this.#failure)
      throw unavailable(`the server lost its store in a failed write, and needs a restart: ${this.#failure}`);
  }

  async close(): Promise<void> {
    this.#mark.close();
    await this.#file.root.close();
    await this.#unlock();
  }

  /** Once a commit has failed at its meta page, LMDB refuses every read, and lmdb never answers another write. */
  async #reopen(): Promise<void> {
    try {
      await this.#file.root.close();
      this.#file = await openStoreFile(this.#path);
      if (!isDeepStrictEqual(this.#file.meta.get("state"), withStateChecksum(this.#state)))
        this.#failure = "the file is not as it was before that write";
    } catch (thrown) {
      this.#failure = `the file cannot be opened again (${shortMessage(thrown)})`;
    }
  }
}

function isReadable(file: StoreFile): boolean {
  try {
    // A read transaction from before the failure would still answer.
    file.root.resetReadTxn();
    file.meta.get("state");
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
function commitFailure(cause: unknown): StatusError {
  return notStored(shortMessage(cause));
}

/** Without LMDB's details, which are not for a client. */
function shortMessage(cause: unknown): string {
  return messageOf(cause).replace(/:.*/s, "");
}
