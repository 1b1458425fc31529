// What the journal keeps in LMDB: its records, and the state that says which records there must be. docs/reference/formats.md
// describes both.
import { crc32 } from "node:zlib";
import { type Database, open, type RootDatabase } from "lmdb";
import { isJsonObject, tryParseJson } from "../../base/json.ts";
import type { Commit } from "../backend.ts";
import { privateEnvironment } from "./lock.ts";

export const FORMAT = 2;
/** In place of the format while a store is being filled. No release opens such a file. */
export const UNFINISHED = 0;
const HEAD = { checksum: 0, keyLength: 4, key: 8 };
const NO_VALUE = new Uint8Array();

/** Is written with each commit. A record that is lost, or one that comes back, changes `records` and `digest`. */
export interface State {
  /** The highest ever written. */
  readonly revision: number;
  readonly records: number;
  readonly digest: number;
  /** The file never gets shorter than this. */
  readonly bytes: number;
}

export const EMPTY_STATE: State = { revision: 0, records: 0, digest: 0, bytes: 0 };

export interface StoreFile {
  readonly root: RootDatabase;
  readonly meta: Database<unknown, "format" | "state">;
  readonly commits: Database<Buffer, Buffer>;
}

/** The file must have passed a scan, or be new. */
export async function openStoreFile(path: string, unsafeNoFsync = false): Promise<StoreFile> {
  // With overlapping sync, a commit would be acknowledged before it is flushed.
  // Batching by event turn makes a promise that nobody gets, whose rejection on a full disk would end the process.
  const root = open({
    ...privateEnvironment(path),
    overlappingSync: false,
    eventTurnBatching: false,
    noSync: unsafeNoFsync,
  });
  try {
    const meta: StoreFile["meta"] = root.openDB("meta", { encoding: "json" });
    return { root, meta, commits: root.openDB("commits", { encoding: "binary", keyEncoding: "binary" }) };
  } catch (thrown) {
    await root.close();
    throw thrown;
  }
}

/** Declares that the file holds a whole store. */
export function declareWhole({ root, meta }: StoreFile, state: State): void {
  root.transactionSync(() => {
    meta.putSync("state", withStateChecksum(state));
    meta.putSync("format", FORMAT);
  });
}

export function stateAfter(state: State, added: readonly { revision: number }[], dropped: readonly number[]): State {
  let { digest, revision } = state;
  for (const commit of added) {
    digest = (digest + hashOf(commit.revision)) >>> 0;
    revision = Math.max(revision, commit.revision);
  }
  for (const old of dropped) digest = (digest - hashOf(old)) >>> 0;
  return { revision, records: state.records + added.length - dropped.length, digest, bytes: state.bytes };
}

const revisionBytes = Buffer.alloc(8);

/** A record's key in LMDB. The bytes are valid until the next call. */
export function revisionKey(revision: number): Buffer {
  revisionBytes.writeDoubleBE(revision);
  return revisionBytes;
}

function hashOf(revision: number): number {
  return crc32(revisionKey(revision));
}

export function withStateChecksum({ revision, records, digest, bytes }: State): State & { checksum: number } {
  return { revision, records, digest, bytes, checksum: crc32(`${revision} ${records} ${digest} ${bytes}`) };
}

/** Undefined if it is damaged. */
export function parseState(text: string): State | undefined {
  const parsed = tryParseJson(text);
  const state = isJsonObject(parsed) ? withStateChecksum(parsed as unknown as State) : undefined;
  return JSON.stringify(state) === text ? state : undefined;
}

export function putRecord({ commits }: StoreFile, commit: Commit): void {
  const record = encodeRecord(commit);
  commits.put(revisionKey(commit.revision), record);
}

function encodeRecord({ revision, key, value = NO_VALUE }: Commit): Buffer {
  const keyLength = Buffer.byteLength(key);
  const record = Buffer.allocUnsafe(HEAD.key + keyLength + value.length);
  record.writeUInt32BE(keyLength, HEAD.keyLength);
  record.write(key, HEAD.key);
  record.set(value, HEAD.key + keyLength);
  record.writeUInt32BE(headChecksum(revisionKey(revision), record), HEAD.checksum);
  return record;
}

export function valueStart(record: Buffer): number {
  return HEAD.key + record.readUInt32BE(HEAD.keyLength);
}

/** Undefined if the head is damaged. With a wrong length, the key would run on into the value. */
export function readRecordKey(lmdbKey: Uint8Array, record: Buffer): string | undefined {
  if (record.length < HEAD.key || valueStart(record) > record.length) return undefined;
  if (headChecksum(lmdbKey, record) !== record.readUInt32BE(HEAD.checksum)) return undefined;
  return record.toString("utf8", HEAD.key, valueStart(record));
}

/** The value has a checksum of its own. The record's length counts, so that a value cannot turn into a deletion. */
function headChecksum(lmdbKey: Uint8Array, record: Buffer): number {
  return crc32(record.subarray(HEAD.keyLength, valueStart(record)), crc32(lmdbKey, record.length));
}
