// Writes files that hold keys: atomically, durably, and for their owner alone.
import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, UsageError } from "../base/usage-error.ts";

/** Writes a file that only its owner can read. After a crash it holds the old text or the new, never a part. */
export function writePrivateFile(path: string, text: string): void {
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    writeAndSync(openSync(temporary, "wx", 0o600), (file) => writeFileSync(file, text));
    renameSync(temporary, path);
    flushDirectory(dirname(path));
  } catch (thrown) {
    if (existsSync(temporary)) rmSync(temporary);
    throw new UsageError(`cannot write ${path}: ${messageOf(thrown)}`);
  }
}

/** Makes the names in a directory durable, except on Windows, which cannot flush one. */
export function flushDirectory(path: string): void {
  if (process.platform !== "win32") writeAndSync(openSync(path, "r"));
}

/** Removes what a crash during a write of the file left behind, which may hold a key that has since been retired. */
export function removeTemporaryFiles(path: string): void {
  for (const name of readdirSync(dirname(path))) {
    if (name.startsWith(`${basename(path)}.`) && name.endsWith(".tmp")) rmSync(join(dirname(path), name));
  }
}

function writeAndSync(descriptor: number, write?: (descriptor: number) => void): void {
  try {
    write?.(descriptor);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
