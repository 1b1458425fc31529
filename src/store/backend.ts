// What a store needs of its storage. Values are addressed by the revision that wrote them.
import type { Awaitable } from "../base/async.ts";

/** The embedded store's file in a data directory. */
export const STORE_FILE = "store.mdb";

/** Without a value, the key was deleted. */
export interface Commit {
  readonly revision: number;
  readonly key: string;
  readonly value: Uint8Array | undefined;
}

export interface Write {
  readonly key: string;
  /** The revision that last wrote the key, or 0 if the key must not exist. */
  readonly expected: number;
  readonly value: Uint8Array | undefined;
  /** Where other servers write too, the write fails if one that had a fence was stored after this revision. */
  readonly fence?: number;
}

/** Is told how far the revisions have got, where other servers write too. */
export interface Progress {
  /** Every commit up to this revision has been applied. */
  advance(revision: number): void;
  /** The commits up to this revision are lost. Their net effect follows at once, deletions first. */
  skip(revision: number): void;
}

export interface Follower extends Progress {
  /** The revision of the key as of the last applied commit, or 0. */
  revisionOf(key: string): number;
  /** Gets each commit once it is durable, in order. It does not throw. */
  apply(commit: Commit): void;
}

export interface Snapshot {
  readonly revision: number;
  /** The revision of each key that exists. */
  readonly keys: ReadonlyMap<string, number>;
  /** Whether the backend has checked every value for damage, so that the store need not read them all. */
  readonly isChecked?: boolean;
}

export interface Backend {
  /** Returns what is stored, and gives the follower every later commit. */
  open(follower: Follower): Promise<Snapshot>;
  /**
   * Compare-and-swap. Resolves to the new revision once the follower has applied it, or to undefined once the
   * follower has applied the commit that came between. Revisions rise and are never used twice.
   */
  commit(write: Write): Promise<number | undefined>;
  /** The value that a revision wrote, until it is released. The bytes are valid until the next call. */
  read(revision: number): Uint8Array;
  /** Compacts these replaced values and deletions, oldest first. */
  release(revisions: readonly number[]): void;
  /** Waits until the follower has every commit that was acknowledged before the call, or every one up to a revision. */
  catchUp(upTo?: number): Awaitable<void>;
  close(): Promise<void>;
}
