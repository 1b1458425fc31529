// etcd's messages as plain data. Revisions here are etcd's own.

export interface KeyValue {
  readonly key: string;
  /** Undefined in the event of a deletion. */
  readonly value: Buffer | undefined;
  readonly revision: number;
  readonly created: number;
  /** How often the key has been written since it was created, which counts as 1. */
  readonly version: number;
}

/** One key, or those in [from, to). */
export interface KeyRange {
  readonly from: string;
  readonly to?: string;
}

export interface RangeRequest extends KeyRange {
  /** The newest, without one. */
  readonly revision?: number;
  readonly limit?: number;
  readonly countOnly?: boolean;
}

export interface RangeResult {
  /** The newest revision of etcd, whichever was asked for. */
  readonly revision: number;
  readonly entries: KeyValue[];
  readonly more: boolean;
  /** Of the whole range. */
  readonly count: number;
}

/**
 * Every key of the range was last written at `revision` or before `writtenBefore`, or was created at `created`.
 * A missing key counts as written and created at 0.
 */
export type Condition = KeyRange &
  ({ readonly revision: number } | { readonly writtenBefore: number } | { readonly created: number });

export type Operation =
  | { readonly put: string; readonly value: Uint8Array | string; readonly lease?: string }
  | { readonly delete: KeyRange };

export interface Transaction {
  readonly conditions: readonly Condition[];
  readonly operations: readonly Operation[];
}

export interface Outcome {
  /** Whether a transaction's conditions held, or a deletion found a key. */
  readonly succeeded: boolean;
  readonly revision: number;
}

export interface WatchResponse {
  readonly events: KeyValue[];
  /** Why etcd has ended the watch, if it has. */
  readonly ended: string | undefined;
}

export interface LeaseStatus {
  readonly id: string;
  /** Not above 0 if the lease has run out. */
  readonly seconds: number;
}

/** The keys that start with a prefix, which ends in a slash. */
export function folderRange(prefix: string): KeyRange {
  return { from: prefix, to: `${prefix.slice(0, -1)}0` };
}
