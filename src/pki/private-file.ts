import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UsageError } from "../model/usage-error.ts";

/** Writes a file that only its owner can read. After a crash it holds the old text or the new, never a part. */
export function writePrivateFile(path: string, text: string): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    flushed(openSync(draft, "wx", 0o600), (file) => writeFileSync(file, text));
    renameSync(draft, path);
    // Windows cannot flush a directory.
    if (process.platform !== "win32") flushed(openSync(dirname(path), "r"));
  } catch (thrown) {
    if (existsSync(draft)) rmSync(draft);
    throw new UsageError(`cannot write ${path}: ${messageOf(thrown)}`);
  }
}

function flushed(descriptor: number, write?: (descriptor: number) => void): void {
  try {
    write?.(descriptor);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
