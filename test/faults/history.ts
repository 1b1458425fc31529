// What the clients saw. Times are ticks of one counter, so "began after it ended" is exact.

export interface Span {
  readonly began: number;
  readonly ended: number;
}

/** `refused` promises that nothing changed. An `unknown` write may be applied at any later time, or never. */
export type Outcome = "ok" | "refused" | "unknown";

export interface Attempt extends Span {
  readonly outcome: Outcome;
}

/** A key is created once, and each create or update has a value of its own, so whatever is read names its write. */
export interface Write extends Attempt {
  readonly verb: "create" | "update" | "delete";
  readonly key: string;
  readonly value?: string;
  /** The version that the write must replace, or 0. */
  readonly base: number;
  /** Of an acknowledged create or update. Only watches tell the version of a delete. */
  readonly version?: number;
}

export interface Item {
  readonly key: string;
  readonly value: string;
  readonly version: number;
}

/** A list, which has a version, or a get, which has a key. */
export interface Read extends Span {
  readonly key?: string;
  readonly version?: number;
  readonly items: readonly Item[];
}

export interface WatchEvent extends Item {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly at: number;
}

/** One list and the events of all watches that went on from it, on whichever replica. */
export interface Stream {
  readonly list: Read & { readonly version: number };
  readonly events: WatchEvent[];
  /** The version of the last event or bookmark. */
  through: number;
  resumed: number;
}

export interface Decision extends Span {
  readonly allowed: boolean;
}

/** An acknowledged grant of access that nothing else gives. Every decision began after it. */
export interface Grant {
  readonly name: string;
  readonly revocations: Attempt[];
  readonly decisions: Decision[];
}

export interface History {
  readonly writes: Write[];
  readonly reads: Read[];
  readonly streams: Stream[];
  readonly grants: Grant[];
}

export function emptyHistory(): History {
  return { writes: [], reads: [], streams: [], grants: [] };
}
