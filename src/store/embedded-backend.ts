// The backend of a single server: compare-and-swap over a journal.
import type { Backend, Commit, Follower, Snapshot, Write } from "./backend.ts";
import type { Journal } from "./journal.ts";

interface Pending {
  readonly write: Write;
  resolve(revision: number | undefined): void;
  reject(cause: unknown): void;
}

/** Writes that arrive during one flush share the next. */
export class EmbeddedBackend implements Backend {
  readonly #journal: Journal;
  #follower: Follower | undefined;
  #lastRevision = 0;
  #pending: Pending[] = [];
  #released: number[] = [];
  #flushing: Promise<void> | undefined;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async open(follower: Follower): Promise<Snapshot> {
    const keys = new Map<string, number>();
    for (const { revision, key, deleted } of this.#journal.entries()) {
      const replaced = keys.get(key);
      if (replaced) this.#released.push(replaced);
      if (deleted) {
        keys.delete(key);
        this.#released.push(revision);
      } else keys.set(key, revision);
    }
    // To clients the version "0" means "any", so even an empty store is at 1.
    this.#lastRevision = Math.max(this.#journal.lastRevision, 1);
    this.#follower = follower;
    return { revision: this.#lastRevision, keys };
  }

  commit(write: Write): Promise<number | undefined> {
    const follower = this.#follower;
    if (!follower) return Promise.reject(new Error("the store is closed"));
    return new Promise((resolve, reject) => {
      this.#pending.push({ write, resolve, reject });
      this.#flushing ??= this.#flushAll(follower);
    });
  }

  read(revision: number): Uint8Array {
    const value = this.#journal.read(revision);
    if (!value) throw new Error(`the store has no value of revision ${revision}`);
    return value;
  }

  release(revisions: readonly number[]): void {
    for (const revision of revisions) this.#released.push(revision);
    if (this.#follower) this.#flushing ??= this.#flushAll(this.#follower);
  }

  catchUp(): void {
    this.#journal.requireSound();
  }

  async close(): Promise<void> {
    this.#follower = undefined;
    await this.#flushing;
    await this.#journal.close();
  }

  async #flushAll(follower: Follower): Promise<void> {
    do {
      await new Promise(setImmediate);
      await this.#flush(follower, this.#pending.splice(0), this.#released.splice(0));
    } while (this.#pending.length > 0);
    this.#flushing = undefined;
  }

  async #flush(follower: Follower, batch: readonly Pending[], dropped: number[]): Promise<void> {
    const winners = this.#compare(follower, batch);
    try {
      if (winners.size > 0 || dropped.length > 0) await this.#journal.write([...winners.values()], dropped);
    } catch (cause) {
      // Dropping a deletion later without the value before it would bring the object back at the next start.
      this.#released = dropped.concat(this.#released);
      for (const pending of batch) pending.reject(cause);
      return;
    }
    for (const commit of winners.values()) follower.apply(commit);
    for (const pending of batch) pending.resolve(winners.get(pending)?.revision);
  }

  #compare(follower: Follower, batch: readonly Pending[]): Map<Pending, Commit> {
    const winners = new Map<Pending, Commit>();
    const written = new Set<string>();
    for (const pending of batch) {
      const { key, expected, value } = pending.write;
      if (written.has(key) || follower.revisionOf(key) !== expected) continue;
      written.add(key);
      winners.set(pending, { revision: ++this.#lastRevision, key, value });
    }
    return winners;
  }
}
