// What a backup holds, whichever storage it comes from or goes to.

/** The name of the entry that says when the backup was taken, and at which revision. */
export const DESCRIPTION = "backup";

/** `objects/RESOURCE/NAMESPACE/NAME` or `keys/NAME`, with the bytes that are stored for it. */
export interface Entry {
  readonly name: string;
  readonly value: Uint8Array;
}

export type Entries = Iterable<Entry> | AsyncIterable<Entry>;

/** A storage as it was at one revision. */
export interface Source {
  readonly revision: number;
  readonly entries: Entries;
  close?(): Promise<void>;
}

export interface Target {
  /** Gives a private key the form that it has here. Throws if it cannot, or may not, be kept. */
  adaptKey(entry: Entry): Entry;
  /**
   * Stores the entries, each at a revision of its own above `base`. Throws if there is data already. Until it has
   * resolved, no server starts on what it wrote, and another call starts afresh.
   */
  fill(entries: Entries, base: number): Promise<void>;
}

export interface Summary {
  /** An RFC 3339 time. */
  readonly created: string;
  readonly revision: number;
  readonly objects: number;
  readonly keys: readonly Entry[];
}
