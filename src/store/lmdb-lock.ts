// One server to a data directory. LMDB's table of readers rests on file locks, so a killed holder leaves nothing stale.
import { randomUUID } from "node:crypto";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { messageOf, UsageError } from "../base/usage-error.ts";

/** A page of the lock file and two meta pages, at the largest size that pages have. */
const NEW_ENVIRONMENT_BYTES = 3 * 64 * 1024;

export function privateEnvironment(directory: string, file: string): { path: string; permissionsMode: number } {
  const path = join(directory, file);
  if (!statSync(path, { throwIfNoEntry: false })?.size) requireRoom(path);
  return { path, permissionsMode: 0o600 };
}

/** Making an environment on a full disk, LMDB dies of SIGBUS, or leaves half a file that it never opens again. */
function requireRoom(path: string): void {
  const probe = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(probe, Buffer.alloc(NEW_ENVIRONMENT_BYTES), { flag: "wx", mode: 0o600 });
  } finally {
    rmSync(probe, { force: true });
  }
}

/** Resolves to the function that unlocks. */
export async function lockDirectory(directory: string): Promise<() => Promise<void>> {
  const environment = openLock(directory);
  const claim = environment.useReadTransaction();
  const unlock = async (): Promise<void> => {
    claim.done();
    await environment.close();
  };
  // Claiming before looking means that of two racing starts, at least one sees the other.
  environment.readerCheck();
  const holders = [...environment.readerList().matchAll(/^\s*(\d+)\s/gm)].map(([, pid]) => Number(pid));
  if (holders.length <= 1) return unlock;
  await unlock();
  const holder = holders.find((pid) => pid !== process.pid) ?? process.pid;
  throw new UsageError(
    `the data directory ${directory} is in use by process ${holder}: stop it, or pass another --data-dir`,
  );
}

function openLock(directory: string): RootDatabase {
  try {
    return open({ ...privateEnvironment(directory, "owner.mdb"), overlappingSync: false });
  } catch (thrown) {
    throw new UsageError(`cannot lock the data directory ${directory}: ${messageOf(thrown)}`);
  }
}
