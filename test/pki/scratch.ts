import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A directory that is removed when the test ends. */
export function scratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "kubevouch-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

export function scratchFile(content) {
  const path = join(scratchDirectory(), "file");
  writeFileSync(path, content);
  return path;
}
