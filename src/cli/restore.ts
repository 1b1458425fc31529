import type { Command } from "commander";
import type { Summary, Target } from "../backup/contents.ts";
import type { Cipher } from "../store/cipher.ts";
import { addStorageOptions, cipherOf, contentsText, failingAs, placeOf, type StorageFlags } from "./backup-flags.ts";
import { parseText } from "./flag-values.ts";
import { printLines } from "./report.ts";

const HELP = `
The target must hold no data, and no server may run on it. A restore that was cut off can be run again.

Example:
  kubevouch restore monday.backup --data-dir /var/lib/kubevouch`;

export function registerRestore(program: Command): void {
  addStorageOptions(program.command("restore"), "the server's encryption keys; all of the backup must open with them")
    .description("fill an empty storage from a backup, so that its tokens and certificates stay good")
    .argument("<file>", "a file that kubevouch backup wrote", parseText)
    .addHelpText("after", HELP)
    .action(async (path: string, flags: StorageFlags) => {
      const summary = await load(path, flags).catch(failingAs(`cannot restore into ${placeOf(flags)}`));
      printLines([
        `Restored ${contentsText(summary)} into ${placeOf(flags)}, as they were at ${summary.created}.`,
        "Every grant and credential that was taken away since then is back: delete those bindings, accounts and",
        "Secrets again, and repeat those revocations and key rotations, before you let clients in.",
      ]);
    });
}

async function load(path: string, flags: StorageFlags): Promise<Summary> {
  const { restore } = await import("../backup/restore.ts");
  const cipher = await cipherOf(flags);
  return restore(path, await openTarget(flags, cipher), cipher, Date.now());
}

async function openTarget(flags: StorageFlags, cipher: Cipher | undefined): Promise<Target> {
  return (await import("../backup/directory.ts")).directoryTarget(flags.dataDir, cipher);
}
