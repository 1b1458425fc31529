import { setTimeout as sleep } from "node:timers/promises";

/** This only catches hangs. */
const TIMEOUT_MS = 40_000;

export async function until(what: string, isSo: () => unknown): Promise<void> {
  for (const deadline = Date.now() + TIMEOUT_MS; !(await isSo()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`waited in vain until ${what}`);
  }
}

/** Waits for as long as the count keeps rising, so a slow machine is not taken for a hang. */
export async function untilCounted(what: string, count: () => number, wanted: number): Promise<void> {
  for (let last = count(); last < wanted; last = count()) await until(what, () => count() > last);
}
