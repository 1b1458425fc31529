// Reads a whole store file without LMDB, and finds whatever is damaged or lost in it.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { tryParseJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { STORE_FILE } from "../backend.ts";
import { hasGoodChecksum, isIntact } from "../checksum.ts";
import { cutOffRestoreError, readAcknowledged } from "../data-directory.ts";
import { unknownFormat } from "../encoding.ts";
import type { JournalEntry } from "../journal.ts";
import {
  EMPTY_STATE,
  FORMAT,
  parseState,
  readRecordKey,
  type State,
  stateAfter,
  UNFINISHED,
  valueStart,
} from "./format.ts";
import { PageReader, readMetaPages, type Tree } from "./pages.ts";

export interface Damage {
  /** A clause. It never quotes a value. */
  readonly what: string;
  /** Present if it is certain that nothing but the latest value of this key is lost. */
  readonly key?: string;
  /** Whether the latest record of every key is known to be intact all the same. */
  readonly isHarmless?: boolean;
}

export interface ScannedRecord extends JournalEntry {
  /** Where the value is in the file. */
  readonly position: number;
  readonly length: number;
  readonly isDamaged: boolean;
}

export interface Scan {
  /** Undefined if the file has none yet, or none that can be read. */
  readonly format: number | undefined;
  readonly state: State;
  /** Those whose key can be read, oldest first. */
  readonly records: readonly ScannedRecord[];
  readonly damage: readonly Damage[];
}

const FORMAT_1_KEY_START = 4;
/** Text that ran on into a value does not look like this. */
const PRINTABLE_KEY = /^[a-z0-9.-]+\/[a-z0-9-]*\/[^/{"]+$/;

export function withStoreFile<T>(path: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(path, "r");
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Throws if not even the first pages can be read, and if the store is unfinished or of a newer format. */
export function scanStore(directory: string, descriptor: number): Scan {
  const scan = scanAnyFormat(directory, descriptor);
  if (scan.format === UNFINISHED) throw cutOffRestoreError(directory);
  if ((scan.format ?? 0) > FORMAT) throw unknownFormat(`the data directory ${directory}`, scan.format, FORMAT);
  return scan;
}

export function scanAnyFormat(directory: string, descriptor: number): Scan {
  // A running server's commits only get ahead of what is read first.
  const acknowledged = readAcknowledged(directory);
  const metas = readMetaPages(descriptor);
  if (!metas) throw unreadableError(directory);
  const pages = new PageReader(descriptor, metas);
  const databases = pages.databases();
  const meta = new Map<string, string>();
  const [metaTree, commits] = [databases.get("meta"), databases.get("commits")];
  if (metaTree) pages.forEach(metaTree, (key, value) => meta.set(key.toString("latin1"), value.toString()));
  const format = formatOf(meta);
  if (format === UNFINISHED || (format ?? 0) > FORMAT) return { format, state: EMPTY_STATE, records: [], damage: [] };

  const isFormat1 = format === 1 || (!meta.has("state") && meta.has("revision"));
  const { records, damage } = scanRecords(pages, commits, isFormat1);
  const found = stateAfter(EMPTY_STATE, records, []);
  const hasReadAll = pages.faults.length === 0;
  pages.checkFreePages();
  const isNew = meta.size === 0 && !commits?.entries && [...databases.keys()].every(isOwnDatabase);
  const state = isNew ? found : isFormat1 ? format1State(meta, found) : parseState(meta.get("state") ?? "");
  const isComplete = state?.records === found.records && state.digest === found.digest;
  if (!state) damage.push({ what: "its account of its records is unreadable" });
  else if (state.revision < acknowledged)
    damage.push({ what: `it ends at revision ${state.revision}, though ${acknowledged} was acknowledged` });
  else if (!isComplete && damage.every(({ key, isHarmless }) => key || isHarmless))
    damage.push({ what: "records are missing from it" });
  // Only the digest, with a mark of the latest revision to go by, can show that no record is lost.
  const isHarmless = isComplete && !isFormat1 && acknowledged > 0;
  if (!isNew && (format === undefined || (hasReadAll && ![...databases.keys()].every(isOwnDatabase))))
    damage.push({ what: "its format is unreadable", isHarmless });
  if (fstatSync(descriptor).size < (state?.bytes ?? 0)) damage.push({ what: "it is cut short", isHarmless });
  for (const what of pages.faults) damage.push({ what, isHarmless });
  return { format, state: state ?? { ...found, revision: Math.max(found.revision, acknowledged) }, records, damage };
}

/** The latest record of each key that exists, oldest first. An older one never stands in for one that is damaged. */
export function latestRecords({ records }: Pick<Scan, "records">): ScannedRecord[] {
  const latest = new Map(records.map((record) => [record.key, record]));
  return records.filter((record) => latest.get(record.key) === record && !record.deleted);
}

export function readValue(descriptor: number, { position, length }: ScannedRecord): Buffer {
  const value = Buffer.allocUnsafe(length);
  return value.subarray(0, readSync(descriptor, value, 0, length, position));
}

export function requireUndamaged(directory: string, { damage }: Scan): void {
  const [first] = damage;
  if (!first) return;
  throw new UsageError(
    `${join(directory, STORE_FILE)} is damaged: ${first.what}: run kubevouch store verify, or restore a backup into a new directory`,
  );
}

export function unreadableError(directory: string): UsageError {
  return new UsageError(
    `${join(directory, STORE_FILE)} is damaged in its first pages, or is no store: restore a backup into a new directory`,
  );
}

function isOwnDatabase(name: string): boolean {
  return name === "meta" || name === "commits";
}

/** Formats 0 and 1 have no state, so beside one such a number is a damaged digit. */
function formatOf(meta: ReadonlyMap<string, string>): number | undefined {
  const format = tryParseJson(meta.get("format") ?? "");
  if (typeof format !== "number" || !Number.isInteger(format) || format < 0) return undefined;
  return (format < FORMAT && meta.has("state")) || (format === UNFINISHED && meta.size > 1) ? undefined : format;
}

function format1State(meta: ReadonlyMap<string, string>, found: State): State | undefined {
  const revision = tryParseJson(meta.get("revision") ?? "0");
  return typeof revision === "number" && revision >= found.revision ? { ...found, revision } : undefined;
}

function scanRecords(
  pages: PageReader,
  commits: Tree | undefined,
  isFormat1: boolean,
): { records: ScannedRecord[]; damage: Damage[] } {
  const records: ScannedRecord[] = [];
  const damage: Damage[] = [];
  if (!commits) return { records, damage };
  pages.forEach(commits, (lmdbKey, record, position) => {
    const key = isFormat1 ? readFormat1Key(record) : readRecordKey(lmdbKey, record);
    const revision = isFormat1
      ? readFormat1Revision(lmdbKey)
      : lmdbKey.length === 8
        ? lmdbKey.readDoubleBE()
        : undefined;
    if (key === undefined || revision === undefined)
      return void damage.push({ what: `the key of the record at byte ${position} is unreadable` });
    const start = isFormat1 ? FORMAT_1_KEY_START + record.readUInt32BE(0) : valueStart(record);
    const value = record.subarray(start);
    const deleted = value.length === 0;
    const isDamaged = !deleted && !(isFormat1 ? isIntact : hasGoodChecksum)(key, value);
    records.push({ revision, key, deleted, position: position + start, length: value.length, isDamaged });
  });
  if (isFormat1) return { records, damage: [...damage, ...findFormat1Damage(records)] };
  const damaged = records.filter(({ isDamaged }) => isDamaged);
  const latest = new Set(damaged.length > 0 ? latestRecords({ records }) : []);
  const describe = (record: ScannedRecord): Damage =>
    latest.has(record)
      ? { what: `the value of ${record.key} fails its checksum`, key: record.key }
      : { what: `a replaced value of ${record.key} fails its checksum`, isHarmless: true };
  return { records, damage: [...damaged.map(describe), ...damage] };
}

/** lmdb's own encoding of a number: four bits for the type, then the double, without zero bytes at the end. */
function readFormat1Revision(lmdbKey: Buffer): number | undefined {
  const digits = lmdbKey.toString("hex").padEnd(17, "0");
  const revision = Buffer.from(digits.slice(1, 17), "hex").readDoubleBE();
  return digits[0] === "1" && Number.isSafeInteger(revision) && revision > 0 ? revision : undefined;
}

function readFormat1Key(record: Buffer): string | undefined {
  if (record.length < FORMAT_1_KEY_START) return undefined;
  const end = FORMAT_1_KEY_START + record.readUInt32BE(0);
  return end > record.length ? undefined : record.toString("utf8", FORMAT_1_KEY_START, end);
}

/** Format 1 has no checksums, but it drops a deletion together with the value before it. The key may be what is wrong. */
function findFormat1Damage(records: readonly ScannedRecord[]): Damage[] {
  const existing = new Set<string>();
  const damage: Damage[] = [];
  for (const { key, deleted, isDamaged, position } of records) {
    if (!deleted) existing.add(key);
    if (deleted ? existing.delete(key) : !isDamaged) continue;
    damage.push({ what: `the record ${PRINTABLE_KEY.test(key) ? `of ${key}` : `at byte ${position}`} is unreadable` });
  }
  return damage;
}
