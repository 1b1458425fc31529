// A prefix in etcd as the source or the target of a backup. Entries have the names that they have under `data/`.
import { UsageError } from "../base/usage-error.ts";
import type { Cipher } from "../store/cipher.ts";
import { isSealed } from "../store/encoding.ts";
import type { EtcdClient } from "../store/etcd/client.ts";
import { isCompacted } from "../store/etcd/errors.ts";
import { declareFormat, type KeyLayout, readFormat } from "../store/etcd/layout.ts";
import { folderRange, type Operation } from "../store/etcd/messages.ts";
import {
  type BackupEntries,
  type BackupEntry,
  type BackupSource,
  type RestoreTarget,
  sealKeyEntry,
} from "./contents.ts";

/** Together with etcd's limit on the size of a value, these bound the memory in use. */
const KEYS_PER_PAGE = 100;
const MAX_CONCURRENT_WRITES = 32;

/** Keys and objects are read at the same revision. */
export async function etcdSource(client: EtcdClient, layout: KeyLayout): Promise<BackupSource> {
  const { revision } = await client.range({ from: layout.head });
  const format = await readFormat(client, layout, revision);
  if (!format) {
    throw new UsageError(
      `etcd has no data under ${layout.prefix}, or only an unfinished restore: give the server's --etcd-prefix`,
    );
  }
  return { revision: revision + format.offset, entries: readEntries(client, layout, revision) };
}

async function* readEntries(client: EtcdClient, { data }: KeyLayout, revision: number): AsyncIterable<BackupEntry> {
  try {
    for await (const page of client.pages(folderRange(data), revision, KEYS_PER_PAGE)) {
      for (const { key, value } of page) if (value) yield { name: key.slice(data.length), value };
    }
  } catch (thrown) {
    throw isCompacted(thrown) ? new UsageError("etcd was compacted while it was read: run the backup again") : thrown;
  }
}

export interface KeyProtection {
  readonly cipher: Cipher | undefined;
  readonly allowPlain: boolean;
}

export function etcdTarget(
  client: EtcdClient,
  layout: KeyLayout,
  { cipher, allowPlain }: KeyProtection,
): RestoreTarget {
  return {
    adaptKey(key) {
      const adapted = sealKeyEntry(key, cipher);
      if (allowPlain || isSealed(adapted.value)) return adapted;
      throw new UsageError(
        "the backup's private keys would go into etcd unencrypted: give an --encryption-provider-config that encrypts Secrets, or --unsafe-store-keys-unencrypted",
      );
    },
    fill: (entries, baseRevision) => fill(client, layout, entries, baseRevision),
  };
}

/** Each write is conditional on this restore's marker key, so none lands after another restore has taken over. */
async function fill(
  client: EtcdClient,
  layout: KeyLayout,
  entries: BackupEntries,
  baseRevision: number,
): Promise<void> {
  const conditions = [{ from: layout.restore, revision: await beginRestore(client, layout) }];
  const write = async (...operations: Operation[]): Promise<void> => {
    if ((await client.txn({ conditions, operations })).succeeded) return;
    throw new UsageError(`another restore has taken over ${layout.prefix}: let that one finish`);
  };
  const batch: Operation[] = [];
  // The store finds a value by its revision, so each entry has a transaction of its own.
  const flush = (): Promise<unknown> => Promise.all(batch.splice(0).map((operation) => write(operation)));
  for await (const { name, value } of entries) {
    if (batch.push({ put: layout.data + name, value }) === MAX_CONCURRENT_WRITES) await flush();
  }
  await flush();
  await write(...declareFormat(layout, baseRevision), { delete: { from: layout.restore } });
}

/**
 * Writes the marker key under an empty prefix, or takes over an unfinished restore. Resolves to the marker's revision.
 */
async function beginRestore(client: EtcdClient, layout: KeyLayout): Promise<number> {
  const [earlier] = (await client.range({ from: layout.restore })).entries;
  const unfinished = earlier && [
    { from: layout.restore, revision: earlier.revision },
    { from: layout.format, revision: 0 },
  ];
  const { succeeded, revision } = await client.txn({
    conditions: unfinished ?? [{ ...layout.all, revision: 0 }],
    operations: [{ delete: folderRange(layout.data) }, { put: layout.restore, value: "" }],
  });
  if (succeeded) return revision;
  throw new UsageError(`etcd already holds data under ${layout.prefix}: restore under another --etcd-prefix`);
}
