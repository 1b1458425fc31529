// The backend of a single server: compare-and-swap over a journal.
import { REVOCATIONS } from "../model/types/kubevouch.ts";
import { RBAC_GROUP } from "../model/types/rbac.ts";
import type { Backend, Commit, Follower, Snapshot, Write } from "./backend.ts";
import { parseKey } from "./encoding.ts";
import { type Journal, notStored, RESERVE_BYTES } from "./journal.ts";

/** Estimates of the room that a record takes beyond its bytes, and that a commit takes beyond its records. */
const PAGE_BYTES = 4096;
const COMMIT_BYTES = 12 * PAGE_BYTES;
/** Dropping a record needs room too, so a commit drops only so many. */
const MAX_DROPS = 256;
const MAX_DROPS_WHEN_FULL = 16;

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
  readonly #released: number[] = [];
  #flushing: Promise<void> | undefined;

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  async open(follower: Follower): Promise<Snapshot> {
    const keys = new Map<string, number>();
    for (const { revision, key, deleted } of this.#journal.takeEntries()) {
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
    return { revision: this.#lastRevision, keys, isChecked: true };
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
    let succeeded: boolean;
    do {
      await new Promise(setImmediate);
      succeeded = await this.#flush(follower, this.#pending.splice(0));
    } while (this.#pending.length > 0 || (succeeded && this.#follower && this.#released.length > 0));
    this.#flushing = undefined;
  }

  async #flush(follower: Follower, waiting: readonly Pending[]): Promise<boolean> {
    let batch = waiting;
    let winners: Map<Pending, Commit>;
    try {
      let drops = Math.min(this.#released.length, MAX_DROPS);
      const bytes = batch.reduce((sum, { write }) => sum + costOf(write), COMMIT_BYTES + drops * PAGE_BYTES);
      const room = this.#journal.makeRoom(bytes);
      if (room < bytes + RESERVE_BYTES) {
        drops = Math.min(drops, MAX_DROPS_WHEN_FULL);
        batch = admitWhenFull(batch, room);
      }
      winners = this.#compare(follower, batch);
      // Oldest first: a deletion that went before the value that it follows would bring the object back at a start.
      if (winners.size > 0 || drops > 0)
        await this.#journal.write([...winners.values()], this.#released.slice(0, drops));
      this.#released.splice(0, drops);
    } catch (cause) {
      for (const pending of batch) pending.reject(cause);
      return false;
    }
    for (const commit of winners.values()) follower.apply(commit);
    for (const pending of batch) pending.resolve(winners.get(pending)?.revision);
    return true;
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

function costOf({ key, value }: Write): number {
  return key.length + (value ? value.length + PAGE_BYTES : 0);
}

/** Refuses the writes that would use more of the reserve than they may, and returns the others. */
function admitWhenFull(batch: readonly Pending[], room: number): Pending[] {
  let left = room - COMMIT_BYTES;
  return batch.filter(({ write, reject }) => {
    const fits = left - costOf(write) >= mustLeave(write);
    if (fits) left -= costOf(write);
    else reject(notStored("what room is left is kept for deletions and Revocations"));
    return fits;
  });
}

/**
 * Any deletion may use half of the reserve, and so may a change to a role or a binding, which removes a subject or a
 * finalizer. A tenant can make many of those, so the other half is for Revocations and for deleting roles and bindings.
 */
function mustLeave({ key, expected, value }: Write): number {
  const { resource } = parseKey(key);
  const isRbac = resource.endsWith(`.${RBAC_GROUP}`);
  if (resource === REVOCATIONS || (isRbac && !value)) return Number.NEGATIVE_INFINITY;
  return !value || (isRbac && expected !== 0) ? RESERVE_BYTES / 2 : RESERVE_BYTES;
}
