// The log of commits under the embedded backend, and its in-memory form.
import { internalError, type StatusError } from "../model/status.ts";
import type { Commit } from "./backend.ts";

/** The room that a journal keeps for taking access away when its disk is full. */
export const RESERVE_BYTES = 1024 * 1024;

export interface JournalEntry {
  readonly revision: number;
  readonly key: string;
  readonly deleted: boolean;
}

/** Commits by revision, for one process alone. */
export interface Journal {
  /** The highest revision ever written, even if it was dropped since. */
  readonly lastRevision: number;
  /** What it held when it was opened, in order of revision. It need not keep them for a second call. */
  takeEntries(): Iterable<JournalEntry>;
  read(revision: number): Uint8Array | undefined;
  /** Makes room for a write of this size and the reserve, as far as the disk allows. Returns the room that there is. */
  makeRoom(bytes: number): number;
  /** Adds and drops, all or nothing. Resolves once that is durable. */
  write(commits: readonly Commit[], dropped: readonly number[]): Promise<void>;
  /** Throws a 503 once a failed write has left it unreadable, or different from what was acknowledged. */
  requireSound(): void;
  close(): Promise<void>;
}

export function notStored(cause: string): StatusError {
  return internalError(`a write was not stored: the server cannot write to its disk, which may be full (${cause})`);
}

export class MemoryJournal implements Journal {
  lastRevision = 0;
  readonly #commits = new Map<number, Commit>();

  *takeEntries(): Iterable<JournalEntry> {
    for (const { revision, key, value } of this.#commits.values()) yield { revision, key, deleted: !value };
  }

  read(revision: number): Uint8Array | undefined {
    return this.#commits.get(revision)?.value;
  }

  makeRoom(): number {
    return Number.POSITIVE_INFINITY;
  }

  async write(commits: readonly Commit[], dropped: readonly number[]): Promise<void> {
    for (const commit of commits) this.#commits.set(commit.revision, commit);
    for (const revision of dropped) this.#commits.delete(revision);
    this.lastRevision = commits.at(-1)?.revision ?? this.lastRevision;
  }

  requireSound(): void {}

  async close(): Promise<void> {}
}
