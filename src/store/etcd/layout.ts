// Which keys kubevouch has in etcd. docs/reference/formats.md describes them.
import { randomUUID } from "node:crypto";
import { isJsonObject, tryParseJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { unknownFormat } from "../encoding.ts";
import type { EtcdClient } from "./client.ts";
import { folderRange, type KeyRange, type Operation } from "./messages.ts";
import { DEFAULT_ETCD_PREFIX } from "./options.ts";

const FORMAT = 2;

/** The folders of `data`. Each object needs a revision of its own, so a transaction puts at most one. */
export const OBJECTS = "objects/";
export const PRIVATE_KEYS = "keys/";

export interface KeyLayout {
  /** Ends in a slash, as `data` does. */
  readonly prefix: string;
  readonly all: KeyRange;
  readonly format: string;
  /** Marks an unfinished restore. */
  readonly restore: string;
  readonly head: string;
  /** Written whenever the head is made again, after a full etcd. */
  readonly resumed: string;
  /** Written with each fenced write, such as one that takes a cluster IP. */
  readonly fence: string;
  readonly data: string;
  readonly lease: string;
  readonly compaction: string;
}

export interface Format {
  readonly format: number;
  /** What is added to etcd's revisions to get the store's. */
  readonly offset: number;
  /** Tells this data from other data that later takes its place. */
  readonly id: string;
}

export function buildKeyLayout(given: string = DEFAULT_ETCD_PREFIX): KeyLayout {
  const prefix = `/${given}/`.replace(/\/+/g, "/");
  return {
    prefix,
    all: folderRange(prefix),
    format: `${prefix}format`,
    restore: `${prefix}restore`,
    head: `${prefix}head`,
    resumed: `${prefix}resumed`,
    fence: `${prefix}fence`,
    data: `${prefix}data/`,
    lease: `${prefix}lease`,
    compaction: `${prefix}compaction`,
  };
}

/** The value is never the same twice, so it tells whether a revision belongs to the history that a replica saw. */
export function moveHead({ head }: KeyLayout): Operation {
  return { put: head, value: randomUUID() };
}

/** Once these operations are committed, servers treat the data under the prefix as complete. */
export function declareFormat(layout: KeyLayout, offset: number): Operation[] {
  const format: Format = { format: FORMAT, offset, id: randomUUID() };
  return [{ put: layout.format, value: JSON.stringify(format) }, moveHead(layout)];
}

/** Undefined if the prefix has none. */
export async function readFormat(
  client: EtcdClient,
  layout: KeyLayout,
  revision?: number,
): Promise<Format | undefined> {
  const [entry] = (await client.range({ from: layout.format, revision })).entries;
  if (!entry) return undefined;
  const format = tryParseJson(String(entry.value));
  if (!isJsonObject(format) || typeof format.format !== "number")
    throw new UsageError(`the key ${layout.format} in etcd is not kubevouch's: pass another --etcd-prefix`);
  if (format.format !== 1 && format.format !== FORMAT)
    throw unknownFormat(`the data under ${layout.prefix} in etcd`, format.format, FORMAT);
  return format as unknown as Format;
}

/** The operations of a transaction that may find the head gone. */
export function resumeHead(layout: KeyLayout): Operation[] {
  return [{ put: layout.resumed, value: "" }, moveHead(layout)];
}

export function isOutdated({ format }: Format): boolean {
  return format !== FORMAT;
}

/** Comes before the first value with a checksum. Replicas that cannot read those stop answering when they see it. */
export async function raiseFormat(client: EtcdClient, layout: KeyLayout): Promise<void> {
  const [entry] = (await client.range({ from: layout.format })).entries;
  const format = await readFormat(client, layout);
  if (!entry || !format || !isOutdated(format)) return;
  await client.txn({
    conditions: [{ from: layout.format, revision: entry.revision }],
    operations: [{ put: layout.format, value: JSON.stringify({ ...format, format: FORMAT }) }, ...resumeHead(layout)],
  });
}

/** Initializes an empty prefix. If several replicas start at once, exactly one does so. */
export async function ensureFormat(client: EtcdClient, layout: KeyLayout): Promise<Format> {
  const known = await readFormat(client, layout);
  if (known) return known;
  await client.txn({ conditions: [{ ...layout.all, revision: 0 }], operations: declareFormat(layout, 0) });
  const format = await readFormat(client, layout);
  if (format) return format;
  throw new UsageError(
    `etcd has keys under ${layout.prefix} that are another program's or those of an unfinished restore: pass another --etcd-prefix, or run the restore again`,
  );
}

/** Whether a new value of the format key stands for the same data, in a format that this version reads. */
export function isReadableAs({ id, offset }: Format, value: Buffer | undefined): boolean {
  const now = tryParseJson(String(value));
  return isJsonObject(now) && now.format === FORMAT && now.id === id && now.offset === offset;
}
