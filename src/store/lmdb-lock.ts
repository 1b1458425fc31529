// Keeps a second server out of a data directory. LMDB's reader table rests on file locks, so a killed process leaves
// no stale lock.
import { randomUUID } from "node:crypto";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { messageOf, UsageError } from "../base/usage-error.ts";

/** A page of the lock file and two meta pages, at the largest size that pages have. */
const NEW_ENVIRONMENT_BYTES = 3 * 64 * 1024;

export function privateEnvironment(directory: string, file: string): { path: string; permissionsMode: number } {
  const path = join(directory, file);
  if (!statSync(path, { throwIfNoEntry: false })?.size) requireDiskSpace(path);
  return { path, permissionsMode: 0o600 };
}

/** Creating its files on a full disk, LMDB dies of SIGBUS, or leaves a partial file that it never opens again. */
function requireDiskSpace(path: string): void {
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
  const readTransaction = environment.useReadTransaction();
  const unlock = async (): Promise<void> => {
    readTransaction.done();
    await environment.close();
  };
  // Registering as a reader before listing the readers means that of two racing starts, at least one sees the other.
  environment.readerCheck();
  const pids = [...environment.readerList().matchAll(/^\s*(\d+)\s/gm)].map(([, pid]) => Number(pid));
  if (pids.length <= 1) return unlock;
  await unlock();
  const owner = pids.find((pid) => pid !== process.pid) ?? process.pid;
  throw new UsageError(
    `the data directory ${directory} is in use by process ${owner}: stop it, or pass another --data-dir`,
  );
}

function openLock(directory: string): RootDatabase {
  try {
    return open({ ...privateEnvironment(directory, "owner.mdb"), overlappingSync: false });
  } catch (thrown) {
    throw new UsageError(`cannot lock the data directory ${directory}: ${messageOf(thrown)}`);
  }
}
