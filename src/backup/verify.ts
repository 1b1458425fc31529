// Finds the damage in a data directory or an etcd prefix, and sets damaged records aside so that a server starts again.
import { linkSync } from "node:fs";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { isIntact } from "../store/checksum.ts";
import type { Cipher } from "../store/cipher.ts";
import type { EtcdClient } from "../store/etcd/client.ts";
import { type KeyLayout, moveHead, OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import type { Damage } from "../store/lmdb/scan.ts";
import { type BackupEntry, requireUsableKey } from "./contents.ts";
import { readKeyFiles } from "./key-files.ts";
import { chooseBaseRevision } from "./restore.ts";

export interface Verdict {
  /** Those that are intact. */
  readonly objects: number;
  readonly damage: readonly Damage[];
  /** What is wrong with the private keys, which cannot be set aside. */
  readonly keyFaults: readonly string[];
}

/** Gets the damage before anything is changed, and throws to leave it as it is. */
export type Consent = (damage: readonly Damage[]) => void;

/** A server may be running. */
export async function verifyDirectory(directory: string): Promise<Verdict> {
  const { latestRecords } = await import("../store/lmdb/scan.ts");
  const { scan, close } = await (await import("../store/lmdb/transfer.ts")).viewJournal(directory);
  await close();
  const objects = latestRecords(scan).filter(({ isDamaged }) => !isDamaged).length;
  return { objects, damage: scan.damage, keyFaults: findKeyFaults(() => readKeyFiles(directory), undefined) };
}

/** Resolves to the path of the damaged file, or to undefined if there was no damage. */
export async function setAsideInDirectory(
  directory: string,
  consent: Consent,
  now: number,
): Promise<string | undefined> {
  const { scanStore, withStoreFile } = await import("../store/lmdb/scan.ts");
  const { requireStoreFile, rewriteStore } = await import("../store/lmdb/transfer.ts");
  const path = requireStoreFile(directory);
  const unlock = await (await import("../store/lmdb/lock.ts")).lockDirectory(directory);
  try {
    const scan = withStoreFile(path, (descriptor) => scanStore(directory, descriptor));
    if (scan.damage.length === 0) return undefined;
    consent(scan.damage);
    const kept = `${path}.damaged-${now}`;
    linkSync(path, kept);
    // Clients may have seen revisions that are lost. From a higher one, their watches get a 410 and list again.
    await rewriteStore(directory, scan, chooseBaseRevision(scan.state.revision, now));
    return kept;
  } finally {
    await unlock();
  }
}

export async function verifyEtcd(client: EtcdClient, layout: KeyLayout, cipher: Cipher | undefined): Promise<Verdict> {
  const { entries } = await (await import("./etcd.ts")).etcdSource(client, layout);
  const keys: BackupEntry[] = [];
  const damage: Damage[] = [];
  let objects = 0;
  for await (const { name, value } of entries) {
    const key = name.slice(OBJECTS.length);
    if (name.startsWith(PRIVATE_KEYS)) keys.push({ name, value });
    else if (isIntact(key, value)) objects++;
    else damage.push({ what: `the value of ${key} is damaged`, key });
  }
  return { objects, damage, keyFaults: findKeyFaults(() => keys, cipher) };
}

/** Resolves to the folder that has the damaged values, or to undefined if there were none. */
export async function setAsideInEtcd(
  client: EtcdClient,
  layout: KeyLayout,
  consent: Consent,
): Promise<string | undefined> {
  const { damage } = await verifyEtcd(client, layout, undefined);
  if (damage.length === 0) return undefined;
  consent(damage);
  const folder = `${layout.prefix}damaged/`;
  for (const { key = "" } of damage) {
    const from = layout.data + OBJECTS + key;
    const [{ value = new Uint8Array(), revision = 0 } = {}] = (await client.range({ from })).entries;
    const operations = [{ delete: { from } }, { put: folder + key, value }, moveHead(layout)];
    const isMoved =
      revision > 0 &&
      !isIntact(key, value) &&
      (await client.txn({ conditions: [{ from, revision }], operations })).succeeded;
    if (!isMoved) throw new UsageError(`${key} was written meanwhile: run the command again`);
  }
  return folder;
}

function findKeyFaults(read: () => readonly BackupEntry[], cipher: Cipher | undefined): string[] {
  try {
    for (const key of read()) requireUsableKey(key, cipher);
    return [];
  } catch (thrown) {
    return [messageOf(thrown)];
  }
}
