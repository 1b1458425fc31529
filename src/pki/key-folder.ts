// The directory in which a server keeps its generated keys.
import { lstatSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { readKeyPair, readText } from "./files.ts";
import type { KeyPair } from "./issue.ts";
import { flushDirectory, removeTemporaryFiles, writePrivateFile } from "./private-file.ts";
import type { SecretText } from "./secret-text.ts";

/** The key files of one server. Without a directory it has none, and a text lasts as long as its `SecretText`. */
export class KeyFolder {
  readonly #directory: string | undefined;

  constructor(directory: string | undefined) {
    this.#directory = directory;
  }

  /** A link to a missing file counts: its key may be on a volume that is not mounted yet. */
  has(name: string): boolean {
    if (this.#directory === undefined) return false;
    const path = this.path(name);
    return inDirectory(path, () => lstatSync(path, { throwIfNoEntry: false })) !== undefined;
  }

  path(name: string): string {
    return join(this.#directory ?? "", name);
  }

  keep(name: string, text: string): string {
    if (this.#directory === undefined) return text;
    const path = this.path(name);
    inDirectory(path, () => mkdirSync(dirname(path), { recursive: true, mode: 0o700 }));
    writePrivateFile(path, text);
    return text;
  }

  readPair(name: string): KeyPair {
    return readKeyPair(this.path(`${name}.crt`), this.path(`${name}.key`));
  }

  keepPair(name: string, pair: KeyPair): KeyPair {
    return { key: this.keep(`${name}.key`, pair.key), cert: this.keep(`${name}.crt`, pair.cert) };
  }

  /** Writes a new pair. The certificate is renamed into place last, so a crash is not mistaken for a lost key. */
  keepFirstPair(name: string, pair: KeyPair): KeyPair {
    this.keep(`${name}.crt.pending`, pair.cert);
    this.keep(`${name}.key`, pair.key);
    this.finishFirstPair(name);
    return pair;
  }

  /** Does nothing unless `keepFirstPair` has come as far as its last step. */
  finishFirstPair(name: string): void {
    const [cert, pending] = [`${name}.crt`, `${name}.crt.pending`];
    if (this.has(cert) || !this.has(pending) || !this.has(`${name}.key`)) return;
    const path = this.path(cert);
    inDirectory(path, () => {
      renameSync(this.path(pending), path);
      flushDirectory(dirname(path));
    });
  }

  /** Only this server uses the directory, so the compare-and-swap always succeeds. */
  text(name: string): SecretText {
    const place = this.path(name);
    const followers: ((text: string) => void)[] = [];
    let written: string | undefined;
    return {
      place,
      shared: false,
      read: () => {
        if (!this.has(name)) return written;
        inDirectory(place, () => removeTemporaryFiles(place));
        return readText(place);
      },
      replace: async (_expected, text) => {
        written = this.keep(name, text);
        for (const follower of followers) follower(text);
        return true;
      },
      follow: (follower) => void followers.push(follower),
      check() {},
    };
  }
}

/** The error for a replica whose data directory holds this file of a standalone server. */
export function standaloneFileError(path: string): UsageError {
  return new UsageError(
    `${path} belongs to a server with an embedded store: give this replica another --data-dir, and to bring that server's keys and objects along, use kubevouch backup and kubevouch restore`,
  );
}

function inDirectory<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (thrown) {
    throw new UsageError(`cannot keep keys in ${dirname(path)}: ${messageOf(thrown)}`);
  }
}

// The names of the generated keys that credentials depend on. They are part of the stored formats.

/** In etcd and in a backup. */
export const AUTHORITY = "ca";
export const TOKEN_KEYS = "service-account-keys";

/** In a data directory. */
export const CA_CERT_FILE = `${AUTHORITY}.crt`;
export const CA_KEY_FILE = `${AUTHORITY}.key`;
export const TOKEN_KEYS_FILE = `${TOKEN_KEYS}.json`;
