// Writes a backup file atomically, and opens one for reading.
import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { type FileHandle, lstat, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { flushDirectory } from "../pki/private-file.ts";
import { SIGNATURE } from "./format.ts";

/** The file is private to its owner from the first byte, appears whole or not at all, and is durable on return. */
export async function writeBackupFile(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
  const temporaryPath = `${path}.${randomUUID()}.tmp`;
  try {
    await requireReplaceable(path);
    await closeAfter(await open(temporaryPath, "wx", 0o600), async (file) => {
      await writeFile(file, chunks);
      await file.sync();
    });
    await rename(temporaryPath, path);
    flushDirectory(dirname(path));
  } catch (thrown) {
    await rm(temporaryPath, { force: true }).catch(() => {});
    throw thrown instanceof UsageError ? thrown : new UsageError(`cannot back up to ${path}: ${messageOf(thrown)}`);
  }
}

export async function withBackupFile<T>(path: string, read: (file: FileHandle) => Promise<T>): Promise<T> {
  // Opening a pipe would otherwise wait for its writer.
  const opened = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch((thrown) => {
    throw new UsageError(`cannot read ${path}: ${messageOf(thrown)}`);
  });
  return closeAfter(opened, async (file) => {
    if (!(await file.stat()).isFile()) throw new UsageError(`${path} is not a regular file: give the backup's path`);
    return read(file);
  });
}

/** Only an empty file or an earlier backup may be replaced, so that a mistyped path cannot destroy the store. */
async function requireReplaceable(path: string): Promise<void> {
  const found = await lstat(path).catch(() => undefined);
  if (!found || (found.isFile() && (found.size === 0 || (await withBackupFile(path, isBackup))))) return;
  throw new UsageError(`${path} exists and is not a backup file: give another name`);
}

async function isBackup(file: FileHandle): Promise<boolean> {
  return (await file.read(Buffer.alloc(SIGNATURE.length))).buffer.toString() === SIGNATURE;
}

async function closeAfter<T>(file: FileHandle, action: (file: FileHandle) => Promise<T>): Promise<T> {
  try {
    return await action(file);
  } finally {
    await file.close();
  }
}
