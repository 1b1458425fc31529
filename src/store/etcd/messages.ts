// etcd's messages as plain data. Revisions here are etcd's own.
import type { ICompare, IKeyValue, IRequestOp } from "etcd3";

export interface KeyValue {
  readonly key: string;
  /** Undefined in the event of a deletion. */
  readonly value: Buffer | undefined;
  readonly revision: number;
  readonly created: number;
}

/** One key, or those in [from, to). */
export interface KeyRange {
  readonly from: string;
  readonly to?: string;
}

/** Every key of the range was last written at `revision`. 0 means that there is none. */
export interface Condition extends KeyRange {
  readonly revision: number;
}

export type Operation =
  | { readonly put: string; readonly value: Uint8Array | string; readonly lease?: string }
  | { readonly delete: KeyRange };

export interface Transaction {
  readonly conditions: readonly Condition[];
  readonly operations: readonly Operation[];
}

/** The keys that start with a prefix, which ends in a slash. */
export function folderRange(prefix: string): KeyRange {
  return { from: prefix, to: `${prefix.slice(0, -1)}0` };
}

export function rangeMessage({ from, to }: KeyRange): { key: Buffer; range_end?: Buffer } {
  return { key: Buffer.from(from), range_end: to === undefined ? undefined : Buffer.from(to) };
}

export function conditionMessage(condition: Condition): ICompare {
  const { key, range_end } = rangeMessage(condition);
  return { key, range_end, target: "Mod", result: "Equal", mod_revision: condition.revision };
}

export function operationMessage(operation: Operation): IRequestOp {
  if ("delete" in operation) return { request_delete_range: rangeMessage(operation.delete) };
  const { put, value, lease } = operation;
  return { request_put: { key: Buffer.from(put), value: Buffer.from(value), lease } };
}

export function keyValueOf({ key, value, mod_revision, create_revision }: IKeyValue, deleted = false): KeyValue {
  return {
    key: key.toString(),
    value: deleted ? undefined : ownCopy(value),
    revision: Number(mod_revision),
    created: Number(create_revision),
  };
}

/** A value lives long, and would keep its whole message in memory, or after `Buffer.from` a slab of the pool. */
function ownCopy(bytes: Buffer): Buffer {
  return Buffer.from(new Uint8Array(bytes).buffer);
}
