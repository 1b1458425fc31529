// One server to a data directory. LMDB's table of readers rests on file locks, so a killed holder leaves nothing stale.
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { messageOf, UsageError } from "../model/usage-error.ts";

export function privateEnvironment(directory: string, file: string): { path: string; permissionsMode: number } {
  return { path: join(directory, file), permissionsMode: 0o600 };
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
