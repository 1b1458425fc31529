// The flags by which `backup` and `restore` name a storage, which are those of `serve`.
import type { Command } from "commander";
import type { Summary } from "../backup/contents.ts";
import { messageOf, UsageError } from "../model/usage-error.ts";
import { DEFAULT_DATA_DIR } from "../server/options.ts";
import type { Cipher } from "../store/cipher.ts";
import { parseText } from "./flag-values.ts";

export interface StorageFlags {
  readonly dataDir: string;
  readonly encryptionProviderConfig?: string;
}

export function addStorageOptions(command: Command, encryption: string): Command {
  return command
    .option("--data-dir <folder>", "the server's data directory", parseText, DEFAULT_DATA_DIR)
    .option("--encryption-provider-config <file>", encryption, parseText);
}

export async function cipherOf({ encryptionProviderConfig: path }: StorageFlags): Promise<Cipher | undefined> {
  return path === undefined ? undefined : (await import("../server/config/encryption.ts")).loadCipher(path);
}

export function placeOf(flags: StorageFlags): string {
  return flags.dataDir;
}

/** A full disk or a lost connection is the user's to mend, so it gets one line. */
export function failingAs(failure: string): (thrown: unknown) => never {
  return (thrown) => {
    throw thrown instanceof UsageError ? thrown : new UsageError(`${failure}: ${messageOf(thrown)}`);
  };
}

export function contentsText({ objects, keys }: Summary): string {
  return `${objects} objects and ${keys.length} generated ${keys.length === 1 ? "key" : "keys"}`;
}
