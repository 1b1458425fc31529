// The store's backend on etcd, which replicas share.
import type { Backend, Follower, Snapshot, Write } from "../backend.ts";
import { OBJECTS } from "./layout.ts";
import type { EtcdMirror } from "./mirror.ts";

/** Every value is also kept in memory, so that a read never waits. */
export class EtcdBackend implements Backend {
  readonly #mirror: EtcdMirror;
  readonly #values = new Map<number, Uint8Array>();
  /** A deletion that was missed gets the newest revision, which may be a value's. Its release must spare that value. */
  readonly #spared: number[] = [];

  /** The backend closes the mirror with itself. */
  constructor(mirror: EtcdMirror) {
    this.#mirror = mirror;
  }

  async open(follower: Follower): Promise<Snapshot> {
    const keys = new Map<string, number>();
    for (const [key, { revision, value }] of this.#mirror.entriesIn(OBJECTS)) {
      keys.set(key, revision);
      this.#values.set(revision, value);
    }
    this.#mirror.followProgress(follower);
    this.#mirror.follow(OBJECTS, (commit) => {
      if (commit.value) this.#values.set(commit.revision, commit.value);
      else if (this.#values.has(commit.revision)) this.#spared.push(commit.revision);
      follower.apply(commit);
    });
    return { revision: this.#mirror.revision, keys };
  }

  commit(write: Write): Promise<number | undefined> {
    return this.#mirror.write({ ...write, key: OBJECTS + write.key });
  }

  read(revision: number): Uint8Array {
    const value = this.#values.get(revision);
    if (!value) throw new Error(`the store has no value of revision ${revision}`);
    return value;
  }

  release(revisions: readonly number[]): void {
    for (const revision of revisions) {
      const spared = this.#spared.indexOf(revision);
      if (spared < 0) this.#values.delete(revision);
      else this.#spared.splice(spared, 1);
    }
  }

  catchUp(upTo?: number): Promise<void> {
    return this.#mirror.catchUp(upTo);
  }

  async close(): Promise<void> {
    this.#mirror.close();
  }
}
