// Verifies a backup file, and restores it into an empty data directory or etcd prefix.
import type { FileHandle } from "node:fs/promises";
import { isJsonObject, tryParseJson } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import { AtRest } from "../store/at-rest.ts";
import { isIntact } from "../store/checksum.ts";
import type { Cipher } from "../store/cipher.ts";
import { OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import {
  type BackupEntry,
  type BackupSummary,
  checkedObject,
  DESCRIPTION_ENTRY,
  type RestoreTarget,
  requireUsableKey,
} from "./contents.ts";
import { withBackupFile } from "./file.ts";
import { damagedError, decodeBackup } from "./format.ts";

/** Added to the backup's revision if the clock is behind it. */
const FALLBACK_REVISION_BUMP = 1e9;

/** Whatever can be wrong with the file, its keys or the cipher is found before the target is touched. */
export function restore(
  path: string,
  target: RestoreTarget,
  cipher: Cipher | undefined,
  now: number,
): Promise<BackupSummary> {
  return withBackupFile(path, async (file) => {
    const summary = await verifyAndSummarize(file, path);
    for (const key of summary.keys) requireUsableKey(key, cipher);
    if (cipher) await requireDecryptable(readObjects(file, path), cipher);
    const keys = summary.keys.map((key) => target.adaptKey(key));
    async function* entries(): AsyncIterable<BackupEntry> {
      yield* readObjects(file, path);
      yield* keys;
    }
    await target.fill(entries(), chooseBaseRevision(summary.revision, now));
    return { ...summary, keys };
  });
}

/**
 * Picks a revision above any that clients have seen. The old server, or one on an earlier restore, may have written
 * after the backup, but less than once a microsecond, so the clock is ahead of both. A fixed bump would give two
 * restores the same resource versions.
 */
export function chooseBaseRevision(backupRevision: number, now: number): number {
  const microseconds = now * 1000;
  return microseconds > backupRevision ? microseconds : backupRevision + FALLBACK_REVISION_BUMP;
}

async function verifyAndSummarize(file: FileHandle, path: string): Promise<BackupSummary> {
  const keys: BackupEntry[] = [];
  let [objects, description, unknown, damaged] = [0, "", "", ""];
  for await (const { name, value } of decodeBackup(file, path)) {
    if (name.startsWith(OBJECTS)) {
      objects++;
      if (!isIntact(name.slice(OBJECTS.length), value)) damaged ||= name.slice(OBJECTS.length);
    } else if (name.startsWith(PRIVATE_KEYS)) keys.push({ name, value: Buffer.from(value) });
    else if (name === DESCRIPTION_ENTRY) description = Buffer.from(value).toString();
    else unknown ||= name;
  }
  if (damaged)
    throw new UsageError(`the value of ${damaged} was damaged before ${path} was taken: restore another backup`);
  if (unknown) throw new UsageError(`${path} holds ${unknown}, which this kubevouch does not know: use a newer one`);
  return { ...parseDescription(description, path), objects, keys };
}

function parseDescription(text: string, path: string): Pick<BackupSummary, "created" | "revision"> {
  const description = tryParseJson(text);
  const { created, revision } = isJsonObject(description) ? description : {};
  if (typeof created === "string" && Number.isSafeInteger(revision)) return { created, revision: revision as number };
  throw damagedError(path);
}

async function* readObjects(file: FileHandle, path: string): AsyncIterable<BackupEntry> {
  for await (const entry of decodeBackup(file, path)) if (entry.name.startsWith(OBJECTS)) yield checkedObject(entry);
}

/** A server with this cipher would refuse to start on a value that does not open. */
async function requireDecryptable(objects: AsyncIterable<BackupEntry>, cipher: Cipher): Promise<void> {
  const atRest = new AtRest(cipher);
  for await (const { name, value } of objects) atRest.open(name.slice(OBJECTS.length), value);
}
