// Reads or fills a whole journal from outside its server, for backup and restore.
import { open, type RootDatabase } from "lmdb";
import { type Commit, STORE_FILE } from "./backend.ts";
import {
  decodeRecord,
  encodeRecord,
  FORMAT,
  openCommits,
  openMeta,
  openStoreFile,
  RESTORING,
  requireFormat,
} from "./lmdb-journal.ts";
import { privateEnvironment } from "./lmdb-lock.ts";

export interface JournalView {
  readonly revision: number;
  /** The value of each key that exists, oldest first. */
  values(): Iterable<{ key: string; value: Uint8Array }>;
  close(): Promise<void>;
}

/** One read transaction. It neither takes the directory's lock nor holds up a server's writes. */
export async function viewJournal(directory: string): Promise<JournalView> {
  const root = open({ ...privateEnvironment(directory, STORE_FILE), readOnly: true, overlappingSync: false });
  try {
    requireFormat(openMeta(root).get("format"), directory);
    return buildView(root);
  } catch (thrown) {
    await root.close();
    throw thrown;
  }
}

function buildView(root: RootDatabase): JournalView {
  const [meta, commits] = [openMeta(root), openCommits(root)];
  const transaction = root.useReadTransaction();
  return {
    revision: meta.get("revision", { transaction }) ?? 0,
    *values() {
      const latest = new Map<string, number>();
      for (const record of commits.getRange({ transaction })) latest.set(decodeRecord(record).key, record.key);
      for (const record of commits.getRange({ transaction })) {
        const { key, value, revision } = decodeRecord(record);
        if (value && latest.get(key) === revision) yield { key, value };
      }
    },
    close() {
      transaction.done();
      return root.close();
    },
  };
}

/** Fills a journal that no server opens between `begin` and `finish`. The caller holds the directory's lock. */
export class JournalFiller {
  readonly #root: RootDatabase;

  constructor(directory: string) {
    this.#root = openStoreFile(directory);
  }

  get state(): "empty" | "unfinished" | "used" {
    const meta = openMeta(this.#root);
    const format = meta.get("format") ?? FORMAT;
    if (format === RESTORING) return "unfinished";
    return format === FORMAT && meta.get("revision") === undefined ? "empty" : "used";
  }

  begin(): void {
    openMeta(this.#root).putSync("format", RESTORING);
    openCommits(this.#root).clearSync();
  }

  add(batch: readonly Commit[]): void {
    const commits = openCommits(this.#root);
    this.#root.transactionSync(() => {
      for (const commit of batch) commits.putSync(commit.revision, encodeRecord(commit));
    });
  }

  finish(revision: number): void {
    const meta = openMeta(this.#root);
    this.#root.transactionSync(() => {
      meta.putSync("revision", revision);
      meta.putSync("format", FORMAT);
    });
  }

  close(): Promise<void> {
    return this.#root.close();
  }
}
