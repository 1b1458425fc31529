// Keeps a second server out of a data directory. LMDB's reader table rests on file locks, so a killed process leaves
// no stale lock.
import { randomUUID } from "node:crypto";
import { accessSync, closeSync, constants, openSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open, type RootDatabase } from "lmdb";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { LOCK_FILE } from "../data-directory.ts";
import { readMetaPages } from "./pages.ts";

/** A page of the lock file and two meta pages, at the largest size that pages have. */
const NEW_ENVIRONMENT_BYTES = 3 * 64 * 1024;
/** The directories that this process has locked. A process in another container can have the same id. */
const lockedHere = new Set<string>();

export function privateEnvironment(path: string): { path: string; noSubdir: true; permissionsMode: number } {
  if (!statSync(path, { throwIfNoEntry: false })?.size) requireDiskSpace(path);
  return { path, noSubdir: true, permissionsMode: 0o600 };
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

/** The process ids of the readers that are alive. */
export function listReaders(environment: RootDatabase): number[] {
  environment.readerCheck();
  return [...environment.readerList().matchAll(/^\s*(\d+)\s/gm)].map(([, pid]) => Number(pid));
}

/** Resolves to the function that unlocks. */
export async function lockDirectory(directory: string): Promise<() => Promise<void>> {
  const environment = openLock(directory);
  const place = realpathSync(directory);
  // The list comes first, because lmdb spends 10 s trying to register a process id that is taken. The write
  // transaction writes nothing, and lets only one of two racing starts in between these two steps.
  const { owner, reader } = environment.transactionSync(() => {
    const [owner] = listReaders(environment);
    return { owner, reader: owner === undefined ? environment.useReadTransaction() : undefined };
  });
  if (reader) {
    lockedHere.add(place);
    return async () => {
      lockedHere.delete(place);
      reader.done();
      await environment.close();
    };
  }
  await environment.close();
  const where = owner === process.pid && !lockedHere.has(place) ? " of another container" : "";
  throw new UsageError(
    `the data directory ${directory} is in use by process ${owner}${where}: stop it, or pass another --data-dir`,
  );
}

/** LMDB tells readers apart by process id, so a process cannot read beside a server that has the same one. */
export async function requireOwnProcessId(directory: string): Promise<void> {
  if (lockedHere.has(realpathSync(directory)) || !isUsable(join(directory, LOCK_FILE))) return;
  const environment = openLock(directory);
  const isTaken = listReaders(environment).includes(process.pid);
  await environment.close();
  if (!isTaken) return;
  throw new UsageError(
    `the server on ${directory} is process ${process.pid} of another container, and this process has the same id: run the command in the server's container`,
  );
}

function openLock(directory: string): RootDatabase {
  const path = join(directory, LOCK_FILE);
  try {
    // The file holds no data, and LMDB may crash on a damaged one. The lock itself is on the file beside it.
    if (statSync(path, { throwIfNoEntry: false })?.size && !isEmptyEnvironment(path)) rmSync(path);
    return open({ ...privateEnvironment(path), overlappingSync: false });
  } catch (thrown) {
    throw new UsageError(`cannot lock the data directory ${directory}: ${messageOf(thrown)}`);
  }
}

function isEmptyEnvironment(path: string): boolean {
  const descriptor = openSync(path, "r");
  try {
    return readMetaPages(descriptor)?.[0].transaction === 0;
  } finally {
    closeSync(descriptor);
  }
}

function isUsable(path: string): boolean {
  try {
    accessSync(`${path}-lock`, constants.W_OK);
    return isEmptyEnvironment(path);
  } catch {
    return false;
  }
}
