import { setTimeout as sleep } from "node:timers/promises";

/** This only catches hangs. */
const PATIENCE_MS = 40_000;

export async function until(what: string, isSo: () => unknown): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await isSo()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`waited in vain until ${what}`);
  }
}
