// The flags with which `backup`, `restore` and `store` name a data directory or an etcd. They match those of `serve`.
import { type Command, Option } from "commander";
import type { BackupSummary } from "../../backup/contents.ts";
import { counted } from "../../base/phrases.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import { DEFAULT_DATA_DIR } from "../../server/config/options.ts";
import type { Cipher } from "../../store/cipher.ts";
import type { EtcdClient } from "../../store/etcd/client.ts";
import { buildKeyLayout, type KeyLayout } from "../../store/etcd/layout.ts";
import type { EtcdOptions } from "../../store/etcd/options.ts";
import { ETCD_CONNECTION_FLAGS, validateEtcdFlags } from "./etcd-flags.ts";
import { parseText, toOption } from "./flag-values.ts";

export interface StorageFlags extends EtcdOptions {
  readonly dataDir: string;
  readonly encryptionProviderConfig?: string;
}

/** `encryption` says what the command does with an encryption configuration, if it takes one. */
export function addStorageOptions(command: Command, encryption?: string): Command {
  const directory = new Option("--data-dir <folder>", "the server's data directory").argParser(parseText);
  command.addOption(directory.default(DEFAULT_DATA_DIR).conflicts("etcdServers"));
  for (const flag of ETCD_CONNECTION_FLAGS) command.addOption(toOption(flag));
  if (encryption) command.option("--encryption-provider-config <file>", encryption, parseText);
  return command.hook("preAction", () => validateEtcdFlags(command.opts()));
}

export async function withEtcd<T>(
  flags: StorageFlags,
  use: (client: EtcdClient, layout: KeyLayout) => Promise<T>,
): Promise<T> {
  const client = await (await import("../../server/setup/storage/etcd-connection.ts")).connectToEtcd(flags);
  try {
    return await use(client, buildKeyLayout(flags.etcdPrefix));
  } finally {
    client.close();
  }
}

export async function loadCipherIfConfigured({
  encryptionProviderConfig: path,
}: StorageFlags): Promise<Cipher | undefined> {
  return path === undefined ? undefined : (await import("../../server/config/encryption.ts")).loadCipher(path);
}

export function describeStorage(flags: StorageFlags): string {
  return flags.etcdServers ? `${buildKeyLayout(flags.etcdPrefix).prefix} in etcd` : flags.dataDir;
}

/** The user can fix a full disk or a lost connection, so such an error gets one line and no stack trace. */
export function rethrowAsUsageError(failure: string): (thrown: unknown) => never {
  return (thrown) => {
    throw thrown instanceof UsageError ? thrown : new UsageError(`${failure}: ${messageOf(thrown)}`);
  };
}

export function contentsText({ objects, keys }: BackupSummary): string {
  return `${objects} objects and ${counted(keys.length, "generated key")}`;
}
