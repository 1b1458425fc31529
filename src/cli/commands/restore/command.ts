// `kubevouch restore`: fills an empty data directory or etcd prefix from a backup.
import type { Command } from "commander";
import type { BackupSummary, RestoreTarget } from "../../../backup/contents.ts";
import { parseBoolean, parseText } from "../../shared/flag-values.ts";
import { printLines } from "../../shared/report.ts";
import {
  addStorageOptions,
  contentsText,
  describeStorage,
  loadCipherIfConfigured,
  rethrowAsUsageError,
  type StorageFlags,
  withEtcd,
} from "../../shared/storage-flags.ts";

interface RestoreFlags extends StorageFlags {
  readonly unsafeStoreKeysUnencrypted?: boolean;
}

const HELP = `
The target must hold no data, and no server may run on it. A restore that was cut off can be run again.

Example:
  kubevouch restore monday.backup --data-dir /var/lib/kubevouch`;

export function registerRestore(program: Command): void {
  addStorageOptions(program.command("restore"), "the server's encryption keys; all of the backup must open with them")
    .description("fill an empty storage from a backup, so that its tokens and certificates stay good")
    .argument("<file>", "a file that kubevouch backup wrote", parseText)
    .option("--unsafe-store-keys-unencrypted [bool]", "let private keys go into etcd in the clear", parseBoolean)
    .addHelpText("after", HELP)
    .action(async (path: string, flags: RestoreFlags) => {
      const summary = await load(path, flags).catch(
        rethrowAsUsageError(`cannot restore into ${describeStorage(flags)}`),
      );
      printLines([
        `Restored ${contentsText(summary)} into ${describeStorage(flags)}, as they were at ${summary.created}.`,
        "Every grant and credential that was taken away since then is back: delete those bindings, accounts and",
        "Secrets again, and repeat those revocations and key rotations, before you let clients in.",
      ]);
    });
}

async function load(path: string, flags: RestoreFlags): Promise<BackupSummary> {
  const { restore } = await import("../../../backup/restore.ts");
  const cipher = await loadCipherIfConfigured(flags);
  const loadInto = (target: RestoreTarget): Promise<BackupSummary> => restore(path, target, cipher, Date.now());
  if (!flags.etcdServers)
    return loadInto((await import("../../../backup/directory.ts")).directoryTarget(flags.dataDir, cipher));
  const { etcdTarget } = await import("../../../backup/etcd.ts");
  const protection = { cipher, allowPlain: flags.unsafeStoreKeysUnencrypted === true };
  return withEtcd(flags, (client, layout) => loadInto(etcdTarget(client, layout, protection)));
}
