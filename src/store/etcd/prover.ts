// Proves that the local copy has every change up to a revision of etcd.
import type { EtcdClient } from "./client.ts";
import { GapError } from "./continuity.ts";
import { DivergedError, isSame, type LocalCopy } from "./copy.ts";
import { isCompacted, isFutureRevision } from "./errors.ts";
import type { KeyLayout } from "./layout.ts";
import { folderRange, type KeyValue } from "./messages.ts";

/** The watch that fills the copy. */
export interface Feed {
  reach(revision: number): Promise<void>;
  /** Resolves to false if the watch does not bring this about soon. */
  until(condition: () => boolean): Promise<boolean>;
}

/**
 * Usually the head key is proof enough, since the events that lead to it are continuous. A full etcd takes no put, so
 * there a deletion removes the head instead of moving it. Nothing but deletions can follow until the head is made
 * again, which also writes the key `resumed`. For that time the number of keys is the proof.
 *
 * Each method throws a `GapError` if the copy has missed something, and a `DivergedError` if etcd has.
 */
export class Prover {
  readonly #client: EtcdClient;
  readonly #layout: KeyLayout;
  readonly #copy: LocalCopy;
  readonly #feed: Feed;
  /** The revision of etcd at which the keys were last counted. */
  #countedAt = 0;

  constructor(client: EtcdClient, layout: KeyLayout, copy: LocalCopy, feed: Feed) {
    this.#client = client;
    this.#layout = layout;
    this.#copy = copy;
    this.#feed = feed;
  }

  get countedAt(): number {
    return this.#countedAt;
  }

  /** Covers all that replicas had written at the call. With `isThorough`, also keys made or removed by hand. */
  async prove(isThorough: boolean): Promise<void> {
    const copy = this.#copy;
    const { position, head: known } = copy;
    const { entries, revision } = await this.#client.range({ from: this.#layout.head });
    const [head] = entries;
    if (revision < position || (head && head.revision < known.revision))
      throw new DivergedError("its revisions have fallen");
    if (head) await this.#reachMark(head, () => copy.head);
    if (!copy.isInDoubt && ((head && !isThorough) || revision === this.#countedAt)) return;
    if (!head) await this.#reachLastPut(revision);
    await this.#count(revision);
    // Whichever deletion came last, every replica thus stands at the same revision.
    if (!head) copy.standAt(revision);
  }

  /** An etcd restored from a snapshot reuses revisions, which a resumed watch would skip. The head key reveals that. */
  async proveSameHistory(): Promise<void> {
    const { position, head } = this.#copy;
    try {
      if (isSame(await this.#read(this.#layout.head, position), head)) return;
      if (isSame(await this.#read(this.#layout.head, head.revision), head))
        throw new GapError("the head has moved unseen");
      throw new DivergedError("its history was rewritten");
    } catch (thrown) {
      if (isFutureRevision(thrown)) throw new DivergedError("its revisions have fallen");
      throw isCompacted(thrown) ? new GapError("etcd has compacted them") : thrown;
    }
  }

  async #reachMark(mark: KeyValue, seen: () => KeyValue): Promise<void> {
    await this.#feed.reach(mark.revision);
    const own = seen();
    if (own.revision < mark.revision) throw new GapError(`revision ${mark.revision} never came`);
    if (own.revision === mark.revision && !isSame(own, mark)) throw new DivergedError("its history was rewritten");
  }

  /** For a revision without a head. Afterwards only deletions can be missing. */
  async #reachLastPut(revision: number): Promise<void> {
    const copy = this.#copy;
    const resumed = await this.#read(this.#layout.resumed, revision);
    if (resumed) await this.#reachMark(resumed, () => copy.resumed);
    if (!(await this.#feed.until(() => !copy.head.value || copy.head.revision > revision)))
      throw new GapError("the removal of the head never came");
  }

  async #count(revision: number): Promise<void> {
    const copy = this.#copy;
    const doubts = copy.doubts;
    // The event of a removal has no count of puts, so it does not show whether the last of them was missed.
    for (const { removedAt, lastHead } of doubts) {
      if (removedAt === undefined) continue;
      const head = await this.#read(this.#layout.head, removedAt - 1).catch((thrown) => {
        throw isCompacted(thrown) ? new GapError("etcd has compacted them") : thrown;
      });
      if (!isSame(head, lastHead)) throw new GapError(`a write before revision ${removedAt} never came`);
    }
    const wanted = await this.#countAt(revision);
    await this.#feed.until(() => copy.position >= revision || copy.entries.size === wanted);
    const [position, size] = [copy.position, copy.entries.size];
    const stored = position > revision ? await this.#countAt(position) : wanted;
    if (size !== stored) throw new GapError(`etcd has ${stored} keys, and this replica ${size}`);
    this.#countedAt = revision;
    copy.settle(doubts.filter(({ since }) => since <= Math.max(position, revision)));
  }

  async #countAt(revision: number): Promise<number> {
    return (await this.#client.range({ ...folderRange(this.#layout.data), revision, countOnly: true })).count;
  }

  async #read(key: string, revision: number): Promise<KeyValue | undefined> {
    return (await this.#client.range({ from: key, revision })).entries[0];
  }
}
