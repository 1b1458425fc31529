import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A temporary folder with these files, by relative path. It is removed when the calling test ends. */
export function folderWith(files: Record<string, string> = {}, onFinished = onTestFinished): string {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-test-"));
  onFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}
