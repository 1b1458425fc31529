// The files beside the store that tell a new directory from one whose store is lost, outdated or half restored.
import { closeSync, constants, existsSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { UsageError } from "../base/usage-error.ts";
import { STORE_FILE } from "./backend.ts";

/** Holds the latest revision that was acknowledged, or an earlier one. */
export const REVISION_FILE = "store.revision";
/** A restore makes it before any other file, and removes it last. */
export const RESTORE_FILE = "restore.unfinished";
/** Holds the prefix in etcd that a replica has served. */
export const PREFIX_FILE = "etcd.prefix";
/** The lock of a directory. With keys from flags, it may be all that is left of one whose store is lost. */
export const LOCK_FILE = "owner.mdb";
/** A first start makes it before the lock, and removes it once there is a store. */
const FIRST_START_FILE = "start.unfinished";
/** A server writes each of these only once its store is durable. */
const WRITTEN_AFTER_STORE = ["ca.key", "service-account-keys.json", "admin.kubeconfig", REVISION_FILE, PREFIX_FILE];

export function requireNoRestore(directory: string): void {
  if (existsSync(join(directory, RESTORE_FILE))) throw cutOffRestoreError(directory);
}

export function cutOffRestoreError(directory: string): UsageError {
  return new UsageError(`a restore into ${directory} was cut off: run kubevouch restore again`);
}

/** A file which shows that the directory has had a store. */
export function findSignOfUse(directory: string): string | undefined {
  const has = (name: string): boolean => existsSync(join(directory, name));
  return [...WRITTEN_AFTER_STORE, ...(has(FIRST_START_FILE) ? [] : [LOCK_FILE])].find(has);
}

export function markIfFirstStart(directory: string): void {
  if (!findSignOfUse(directory)) writeFileSync(join(directory, FIRST_START_FILE), "", { mode: 0o600 });
}

export function unmarkFirstStart(directory: string): void {
  rmSync(join(directory, FIRST_START_FILE), { force: true });
}

/** A new store under the old keys would forget every Revocation, while the credentials that they ended still verify. */
export function requireUnused(directory: string): void {
  const sign = findSignOfUse(directory);
  if (!sign) return;
  if (existsSync(join(directory, PREFIX_FILE)) && !existsSync(join(directory, REVISION_FILE)))
    throw new UsageError(
      `${directory} was in use by a replica, whose objects are in etcd: give its --etcd-servers, or another --data-dir`,
    );
  throw new UsageError(
    `${join(directory, STORE_FILE)} is missing or empty, though ${sign} shows that the directory was in use: restore a backup into a new directory, or move the whole directory aside to start afresh with new keys`,
  );
}

/** 0 if the file is missing or damaged: it holds no data of its own. */
export function readAcknowledged(directory: string): number {
  const path = join(directory, REVISION_FILE);
  const text = existsSync(path) ? readFileSync(path, "latin1") : "";
  const revision = Number.parseInt(text, 10);
  return text.startsWith(revisionLine(revision)) ? revision : 0;
}

/**
 * Keeps the revision outside the store, where a write that the disk lost, or an older copy of the store, cannot take
 * it back. It follows each commit and is never flushed, since an earlier revision is true as well.
 */
export class RevisionMark {
  readonly #path: string;
  #descriptor: number | undefined;

  constructor(directory: string) {
    this.#path = join(directory, REVISION_FILE);
  }

  set(revision: number): void {
    try {
      this.#descriptor ??= openSync(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600);
      writeSync(this.#descriptor, revisionLine(revision), 0);
    } catch {
      // The commit is durable, so a full disk must not fail it now.
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

/** Of one length, so that it always replaces the whole of the last. */
function revisionLine(revision: number): string {
  const digits = String(revision).padStart(16, "0");
  return `${digits} ${String(crc32(digits)).padStart(10, "0")}\n`;
}
