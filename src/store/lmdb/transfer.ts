// Reads or fills a whole journal from outside its server: for a backup, a restore, an upgrade and a repair.
import { closeSync, openSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { open } from "lmdb";
import { UsageError } from "../../base/usage-error.ts";
import { flushDirectory } from "../../pki/private-file.ts";
import { type Commit, STORE_FILE } from "../backend.ts";
import { toChecksummed } from "../checksum.ts";
import { requireNoRestore, requireUnused } from "../data-directory.ts";
import {
  declareWhole,
  EMPTY_STATE,
  openStoreFile,
  putRecord,
  type StoreFile,
  stateAfter,
  UNFINISHED,
} from "./format.ts";
import { privateEnvironment, requireOwnProcessId } from "./lock.ts";
import { readMetaPages } from "./pages.ts";
import {
  latestRecords,
  readValue,
  type Scan,
  type ScannedRecord,
  scanStore,
  unreadableError,
  withStoreFile,
} from "./scan.ts";

const BATCH_BYTES = 4 * 1024 * 1024;

export interface JournalView {
  readonly scan: Scan;
  read(record: ScannedRecord): Uint8Array;
  close(): Promise<void>;
}

/** Throws unless the directory has a store file, and no unfinished restore. */
export function requireStoreFile(directory: string): string {
  const path = join(directory, STORE_FILE);
  requireNoRestore(directory);
  if (statSync(path, { throwIfNoEntry: false })?.size) return path;
  requireUnused(directory);
  throw new UsageError(`${directory} holds no store: give the --data-dir or the --etcd-servers of the server`);
}

/** The store as of one moment. It neither takes the directory's lock nor holds up a server's writes. */
export async function viewJournal(directory: string): Promise<JournalView> {
  const path = requireStoreFile(directory);
  if (!withStoreFile(path, readMetaPages)) throw unreadableError(directory);
  await requireOwnProcessId(directory);
  // The transaction reads nothing. It keeps a server from reusing the pages of this commit and of later ones.
  const root = open({ ...privateEnvironment(path), readOnly: true, overlappingSync: false });
  const transaction = root.useReadTransaction();
  const descriptor = openSync(path, "r");
  const close = (): Promise<void> => {
    closeSync(descriptor);
    transaction.done();
    return root.close();
  };
  try {
    const scan = scanStore(directory, descriptor);
    if (scan.format === undefined && scan.damage.length === 0) requireUnused(directory);
    return { scan, read: (record) => readValue(descriptor, record), close };
  } catch (thrown) {
    await close();
    throw thrown;
  }
}

/** Fills a new file, which no server opens before `finish`. The caller holds the directory's lock. */
export class JournalFiller {
  readonly #file: StoreFile;
  readonly #batch: Commit[] = [];
  #batchBytes = 0;
  #state = EMPTY_STATE;

  /** Replaces whatever is at the path. */
  static async create(path: string): Promise<JournalFiller> {
    removeEnvironment(path);
    return new JournalFiller(await openStoreFile(path));
  }

  private constructor(file: StoreFile) {
    this.#file = file;
    file.meta.putSync("format", UNFINISHED);
  }

  /** Throws if the value is damaged. One of format 1 gets its checksum. */
  add(revision: number, key: string, value: Uint8Array): void {
    this.#batch.push({ revision, key, value: toChecksummed(key, value) });
    this.#batchBytes += value.length;
    if (this.#batchBytes >= BATCH_BYTES) this.#flush();
  }

  finish(revision: number): void {
    this.#flush();
    declareWhole(this.#file, { ...this.#state, revision });
  }

  close(): Promise<void> {
    return this.#file.root.close();
  }

  #flush(): void {
    const batch = this.#batch.splice(0);
    this.#file.root.transactionSync(() => {
      for (const commit of batch) putRecord(this.#file, commit);
    });
    this.#state = stateAfter(this.#state, batch, []);
    this.#batchBytes = 0;
  }
}

/**
 * Replaces the store, at one stroke, by one of the present format that has the latest value of each key, unless that
 * is damaged. The caller holds the directory's lock.
 */
export async function rewriteStore(directory: string, scan: Scan, revision: number): Promise<void> {
  const path = join(directory, STORE_FILE);
  const draft = `${path}.new`;
  try {
    const filler = await JournalFiller.create(draft);
    try {
      withStoreFile(path, (descriptor) => {
        for (const record of latestRecords(scan))
          if (!record.isDamaged) filler.add(record.revision, record.key, readValue(descriptor, record));
      });
      filler.finish(revision);
    } finally {
      await filler.close();
    }
    renameSync(draft, path);
    // A backup that is under way keeps the old file's table of readers.
    rmSync(`${path}-lock`, { force: true });
    flushDirectory(directory);
  } finally {
    removeEnvironment(draft);
  }
}

function removeEnvironment(path: string): void {
  for (const file of [path, `${path}-lock`]) rmSync(file, { force: true });
}
