import type { Cipher } from "../store/cipher.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";
import { DESCRIPTION, type Entry, type Source, type Summary } from "./contents.ts";
import { writeBackupFile } from "./file.ts";
import { encodeBackup } from "./format.ts";
import { protectKey } from "./private-keys.ts";

/** Copies the stored bytes as they are. The cipher only seals private keys that are plain. */
export async function backUp(source: Source, path: string, cipher: Cipher | undefined, now: number): Promise<Summary> {
  const description = { created: new Date(now).toISOString(), revision: source.revision };
  const keys: Entry[] = [];
  let objects = 0;
  async function* entries(): AsyncIterable<Entry> {
    yield { name: DESCRIPTION, value: Buffer.from(JSON.stringify(description)) };
    for await (const entry of source.entries) {
      if (entry.name.startsWith(PRIVATE_KEYS)) keys.push(protectKey(entry, cipher));
      else {
        objects++;
        yield entry;
      }
    }
    yield* keys;
  }
  await writeBackupFile(path, encodeBackup(entries()));
  return { ...description, objects, keys };
}
