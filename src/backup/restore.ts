import type { FileHandle } from "node:fs/promises";
import { isJsonObject, tryParseJson } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import type { Cipher } from "../store/cipher.ts";
import { OBJECTS, PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { DESCRIPTION, type Entry, type Summary, type Target } from "./contents.ts";
import { withBackupFile } from "./file.ts";
import { damaged, decodeBackup } from "./format.ts";
import { textOfKey } from "./private-keys.ts";

const LEAP_WITHOUT_CLOCK = 1e9;

/** Whatever can be wrong with the file, its keys or the cipher is found before the target is touched. */
export function restore(path: string, target: Target, cipher: Cipher | undefined, now: number): Promise<Summary> {
  return withBackupFile(path, async (file) => {
    const summary = await inspect(file, path);
    if (cipher) await requireReadable(objectsIn(file, path), summary.keys, cipher);
    const keys = summary.keys.map((key) => target.adaptKey(key));
    async function* entries(): AsyncIterable<Entry> {
      yield* objectsIn(file, path);
      yield* keys;
    }
    await target.fill(entries(), firstRevision(summary.revision, now));
    return { ...summary, keys };
  });
}

/**
 * The old server may have gone on after the backup, and so may one on an earlier restore of it. Neither writes once a
 * microsecond, so the clock is ahead of both. A fixed leap would give two restores the same versions.
 */
function firstRevision(backedUp: number, now: number): number {
  const microseconds = now * 1000;
  return microseconds > backedUp ? microseconds : backedUp + LEAP_WITHOUT_CLOCK;
}

async function inspect(file: FileHandle, path: string): Promise<Summary> {
  const keys: Entry[] = [];
  let [objects, description, unknown] = [0, "", ""];
  for await (const { name, value } of decodeBackup(file, path)) {
    if (name.startsWith(OBJECTS)) objects++;
    else if (name.startsWith(PRIVATE_KEYS)) keys.push({ name, value: Buffer.from(value) });
    else if (name === DESCRIPTION) description = Buffer.from(value).toString();
    else unknown ||= name;
  }
  if (unknown) throw new UsageError(`${path} holds ${unknown}, which this kubevouch does not know: use a newer one`);
  return { ...parseDescription(description, path), objects, keys };
}

function parseDescription(text: string, path: string): Pick<Summary, "created" | "revision"> {
  const description = tryParseJson(text);
  const { created, revision } = isJsonObject(description) ? description : {};
  if (typeof created === "string" && Number.isSafeInteger(revision)) return { created, revision: revision as number };
  throw damaged(path);
}

async function* objectsIn(file: FileHandle, path: string): AsyncIterable<Entry> {
  for await (const entry of decodeBackup(file, path)) if (entry.name.startsWith(OBJECTS)) yield entry;
}

/** A server with this cipher would refuse to start on a value that does not open. */
async function requireReadable(objects: AsyncIterable<Entry>, keys: readonly Entry[], cipher: Cipher): Promise<void> {
  for (const key of keys) textOfKey(key, cipher);
  for await (const { name, value } of objects) cipher.open(name.slice(OBJECTS.length), value);
}
