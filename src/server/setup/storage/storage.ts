// Where a server's objects are kept: in its data directory, in memory, or in etcd.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../../base/clock.ts";
import type { Log } from "../../../base/log.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { standaloneFileError } from "../../../pki/key-folder.ts";
import { writePrivateFile } from "../../../pki/private-file.ts";
import { type Backend, STORE_FILE } from "../../../store/backend.ts";
import { PREFIX_FILE } from "../../../store/data-directory.ts";
import { EmbeddedBackend } from "../../../store/embedded-backend.ts";
import type { EtcdMirror } from "../../../store/etcd/mirror.ts";
import { DEFAULT_COMPACTION_INTERVAL } from "../../../store/etcd/options.ts";
import { MemoryJournal } from "../../../store/journal.ts";
import type { ServerOptions } from "../../config/options.ts";

const OUTSIDE_CREDENTIALS = [
  "clientCaFile",
  "tokenAuthFile",
  "requestheaderClientCaFile",
  "authenticationConfig",
  "authenticationTokenWebhookConfigFile",
  "oidcIssuerUrl",
] as const;

export interface Storage {
  readonly backend: Backend;
  readonly etcd?: EtcdMirror;
  /** Stops etcd compaction. The store closes the backend. */
  stop?(): void;
}

export async function openStorage(options: ServerOptions, clock: Clock, log: Log): Promise<Storage> {
  const { dataDir, etcdServers, etcdCompactionInterval = DEFAULT_COMPACTION_INTERVAL } = options;
  if (!etcdServers) return { backend: await openBackend(dataDir, options.unsafeNoFsync) };
  if (dataDir !== undefined) prepareReplicaDirectory(dataDir);
  const etcd = await openMirror(options, log);
  const { EtcdBackend } = await import("../../../store/etcd/backend.ts");
  const { Compactor } = await import("../../../store/etcd/compactor.ts");
  const compactor = etcdCompactionInterval > 0 ? new Compactor(etcd.client, etcd.layout) : undefined;
  return { backend: new EtcdBackend(etcd), etcd, stop: compactor?.start(etcdCompactionInterval, clock, log) };
}

/**
 * Rejects a directory with an embedded store, whose objects would seem to vanish. This runs before any write to etcd.
 */
function prepareReplicaDirectory(dataDir: string): void {
  const store = join(dataDir, STORE_FILE);
  if (existsSync(store)) throw standaloneFileError(store);
  prepareDirectory(dataDir);
}

async function openMirror(options: ServerOptions, log: Log): Promise<EtcdMirror> {
  const { connectToEtcd } = await import("./etcd-connection.ts");
  const { buildKeyLayout, ensureFormat, readFormat } = await import("../../../store/etcd/layout.ts");
  const { EtcdMirror } = await import("../../../store/etcd/mirror.ts");
  const client = await connectToEtcd(options);
  const layout = buildKeyLayout(options.etcdPrefix);
  const mark = options.dataDir === undefined ? undefined : join(options.dataDir, PREFIX_FILE);
  try {
    const served = mark && existsSync(mark) ? readFileSync(mark, "utf8") : undefined;
    const needsData = served === layout.prefix || (served !== undefined && hasOutsideCredentials(options));
    if (served && needsData && !(await readFormat(client, layout)))
      throw lostPrefixError(layout.prefix, served, mark as string);
    if (mark && served !== layout.prefix) {
      await ensureFormat(client, layout);
      writePrivateFile(mark, layout.prefix);
    }
    return await EtcdMirror.open(client, layout, log);
  } catch (thrown) {
    client.close();
    throw thrown instanceof UsageError ? thrown : new UsageError(`cannot open the store in etcd: ${messageOf(thrown)}`);
  }
}

/** Whether anybody is authenticated by something else than the generated keys, which a new prefix replaces. */
function hasOutsideCredentials(options: ServerOptions): boolean {
  return OUTSIDE_CREDENTIALS.some((name) => options[name] !== undefined) || !options.serviceAccountLookup;
}

/** A new store would forget every Revocation, while a CA or a token file that flags name still vouches for everybody. */
function lostPrefixError(prefix: string, served: string, mark: string): UsageError {
  return new UsageError(
    `etcd has no data under ${prefix}, or only an unfinished restore, though ${mark} shows that this replica has served ${served}: give the right --etcd-prefix, restore a backup, or remove that file to start afresh, which forgets every Revocation`,
  );
}

/** Locks the directory until the backend is closed. Without a directory, the objects are kept in memory. */
async function openBackend(directory: string | undefined, unsafeNoFsync = false): Promise<Backend> {
  if (directory === undefined) return new EmbeddedBackend(new MemoryJournal());
  const { openLmdbJournal } = await import("../../../store/lmdb/journal.ts");
  prepareDirectory(directory);
  return new EmbeddedBackend(await openLmdbJournal(directory, unsafeNoFsync));
}

function prepareDirectory(directory: string): void {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // A directory with other things in it keeps its mode. Each file that the server puts there is private anyway.
    const files = readdirSync(directory);
    if (files.length === 0 || files.includes(STORE_FILE)) chmodSync(directory, 0o700);
  } catch (thrown) {
    throw new UsageError(`cannot use ${directory} as the data directory: ${messageOf(thrown)}`);
  }
}
