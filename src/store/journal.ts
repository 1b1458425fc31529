// The log of commits under the embedded backend, and its in-memory form.
import type { Commit } from "./backend.ts";

export interface JournalEntry {
  readonly revision: number;
  readonly key: string;
  readonly deleted: boolean;
}

/** Commits by revision, for one process alone. */
export interface Journal {
  /** The highest revision ever written, even if it was dropped since. */
  readonly lastRevision: number;
  /** In order of revision. */
  entries(): Iterable<JournalEntry>;
  read(revision: number): Uint8Array | undefined;
  /** Adds and drops, all or nothing. Resolves once that is durable. */
  write(commits: readonly Commit[], dropped: readonly number[]): Promise<void>;
  /** Throws a 503 once a failed write has left it unreadable, or different from what was acknowledged. */
  requireSound(): void;
  close(): Promise<void>;
}

export class MemoryJournal implements Journal {
  lastRevision = 0;
  readonly #commits = new Map<number, Commit>();

  *entries(): Iterable<JournalEntry> {
    for (const { revision, key, value } of this.#commits.values()) yield { revision, key, deleted: !value };
  }

  read(revision: number): Uint8Array | undefined {
    return this.#commits.get(revision)?.value;
  }

  async write(commits: readonly Commit[], dropped: readonly number[]): Promise<void> {
    for (const commit of commits) this.#commits.set(commit.revision, commit);
    for (const revision of dropped) this.#commits.delete(revision);
    this.lastRevision = commits.at(-1)?.revision ?? this.lastRevision;
  }

  requireSound(): void {}

  async close(): Promise<void> {}
}
