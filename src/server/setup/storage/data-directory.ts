import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { type Backend, STORE_FILE } from "../../../store/backend.ts";
import { EmbeddedBackend } from "../../../store/embedded-backend.ts";
import { MemoryJournal } from "../../../store/journal.ts";

/** Holds the directory until the backend is closed. Without a directory, nothing is kept. */
export async function openBackend(directory: string | undefined): Promise<Backend> {
  if (directory === undefined) return new EmbeddedBackend(new MemoryJournal());
  const { openLmdbJournal } = await import("../../../store/lmdb-journal.ts");
  prepareDirectory(directory);
  return new EmbeddedBackend(await openLmdbJournal(directory));
}

export function prepareDirectory(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // A directory with other things in it keeps its mode. Each file that the server puts there is private anyway.
    const files = readdirSync(directory);
    if (files.length === 0 || files.includes(STORE_FILE)) chmodSync(directory, 0o700);
  } catch (thrown) {
    throw new UsageError(`cannot use ${directory} as the data directory: ${messageOf(thrown)}`);
  }
}
