// `kubevouch backup`: saves a data directory or an etcd prefix to one file.
import type { Command } from "commander";
import type { BackupSource, BackupSummary } from "../../../backup/contents.ts";
import { isSealed } from "../../../store/encoding.ts";
import { parseText } from "../../shared/flag-values.ts";
import { printLines, printNote } from "../../shared/report.ts";
import {
  addStorageOptions,
  contentsText,
  describeStorage,
  loadCipherIfConfigured,
  rethrowAsUsageError,
  type StorageFlags,
  withEtcd,
} from "../../shared/storage-flags.ts";

const HELP = `
The server may go on running. Files that its flags name, the encryption configuration too, are not in the backup.

Example:
  kubevouch backup monday.backup --data-dir /var/lib/kubevouch`;

export function registerBackup(program: Command): void {
  addStorageOptions(program.command("backup"), "encrypts the private keys that are stored in the clear")
    .description("save a server's objects and generated keys, as of one moment")
    .argument("<file>", "the file to write with mode 0600", parseText)
    .addHelpText("after", HELP)
    .action(async (path: string, flags: StorageFlags) => {
      const summary = await save(path, flags).catch(rethrowAsUsageError(`cannot back up ${describeStorage(flags)}`));
      printLines([`Saved ${contentsText(summary)} at revision ${summary.revision} to ${path}.`]);
      if (!summary.keys.every(({ value }) => isSealed(value)))
        printNote("Its private keys are not encrypted: whoever reads the file can act as anybody.");
    });
}

async function save(path: string, flags: StorageFlags): Promise<BackupSummary> {
  const { backUp } = await import("../../../backup/backup.ts");
  const cipher = await loadCipherIfConfigured(flags);
  const saveFrom = (source: BackupSource): Promise<BackupSummary> =>
    backUp(source, path, cipher, Date.now()).finally(source.close);
  if (!flags.etcdServers)
    return saveFrom(await (await import("../../../backup/directory.ts")).directorySource(flags.dataDir));
  const { etcdSource } = await import("../../../backup/etcd.ts");
  return withEtcd(flags, async (client, layout) => saveFrom(await etcdSource(client, layout)));
}
