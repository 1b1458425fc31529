// The generated keys that replicas share through etcd, protected as Secrets are.

import type { Log } from "../../../base/log.ts";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { unavailable } from "../../../model/status.ts";
import { SECRETS } from "../../../model/types/core.ts";
import { AUTHORITY, TOKEN_KEYS } from "../../../pki/key-folder.ts";
import type { SecretText, SharedTexts } from "../../../pki/secret-text.ts";
import { type Cipher, isPrivateCurrent, openPrivate, sealPrivate } from "../../../store/cipher.ts";
import { PRIVATE_KEYS } from "../../../store/etcd/layout.ts";
import type { EtcdMirror } from "../../../store/etcd/mirror.ts";
import { warnIfFull } from "../../../store/store-full.ts";
import type { ServerOptions } from "../../config/options.ts";

interface Parts {
  readonly etcd: EtcdMirror;
  readonly cipher: Cipher | undefined;
  readonly log: Log;
}

const UNENCRYPTED_KEYS_ERROR =
  "replicas share generated private keys through etcd, and nothing would encrypt them there: encrypt secrets with --encryption-provider-config, or give every key as a file (--tls-cert-file, --tls-private-key-file, --client-ca-file and --service-account-signing-key-file), or pass --unsafe-store-keys-unencrypted";

/** Creates no key until one is asked for. Stored keys are re-encrypted if the encryption configuration has changed. */
export async function openEtcdKeys(
  parts: Parts,
  options: Pick<ServerOptions, "unsafeStoreKeysUnencrypted">,
): Promise<SharedTexts> {
  const encrypts = parts.cipher?.encrypts(SECRETS) === true;
  const mayStore = encrypts || options.unsafeStoreKeysUnencrypted === true;
  const authority = new EtcdSecretText(parts, AUTHORITY);
  const tokenKeys = new EtcdSecretText(parts, TOKEN_KEYS);
  for (const text of [authority, tokenKeys]) {
    if (mayStore) await text.reseal().catch(warnIfFull(parts.log, "private keys could not be stored again"));
    parts.etcd.require(() => text.check());
  }
  const use = (text: EtcdSecretText): SecretText => {
    if (!mayStore) throw new UsageError(UNENCRYPTED_KEYS_ERROR);
    if (!encrypts) parts.log.warn("whoever can read etcd can read these private keys", { keys: text.place });
    return text;
  };
  return { authority: () => use(authority), tokenKeys: () => use(tokenKeys) };
}

class EtcdSecretText implements SecretText {
  readonly shared = true;
  readonly place: string;
  readonly #parts: Parts;
  readonly #name: string;
  readonly #key: string;
  #unusable = false;

  constructor(parts: Parts, name: string) {
    this.#parts = parts;
    this.#name = name;
    this.#key = PRIVATE_KEYS + name;
    this.place = `${this.#key} in etcd`;
  }

  read(): string | undefined {
    const stored = this.#parts.etcd.get(this.#key);
    return stored && openPrivate(this.#parts.cipher, this.#name, stored.value);
  }

  async replace(expected: string | undefined, text: string): Promise<boolean> {
    this.check();
    return this.read() === expected && this.#write(text);
  }

  follow(follower: (text: string) => void): void {
    this.#parts.etcd.follow(PRIVATE_KEYS, ({ key }) => {
      if (key === this.#name) this.#deliver(follower);
    });
  }

  check(): void {
    if (this.#unusable) throw unavailable("this replica cannot use the shared keys: see its log");
  }

  async reseal(): Promise<void> {
    for (let text = this.#outdated(); text !== undefined; text = this.#outdated()) {
      if (await this.#write(text))
        this.#parts.log.info("private keys are stored again, as secrets now are", { keys: this.place });
    }
  }

  #outdated(): string | undefined {
    const { etcd, cipher } = this.#parts;
    const stored = etcd.get(this.#key);
    if (!stored || isPrivateCurrent(cipher, this.#name, stored.value)) return undefined;
    try {
      return this.read();
    } catch {
      // Only a replica that needs this key should fail, and it does when it reads the key again.
      return undefined;
    }
  }

  async #write(text: string): Promise<boolean> {
    const { etcd, cipher } = this.#parts;
    const expected = etcd.get(this.#key)?.revision ?? 0;
    return (await etcd.write({ key: this.#key, expected, value: sealPrivate(cipher, this.#name, text) })) !== undefined;
  }

  /**
   * An unreadable update may be the one that drops a leaked key, so requests are refused until a readable one arrives.
   */
  #deliver(follower: (text: string) => void): void {
    try {
      const text = this.read();
      if (text === undefined) throw new Error("they have been removed: restore them, or restart to make new ones");
      follower(text);
      this.#unusable = false;
    } catch (thrown) {
      this.#unusable = true;
      const fields = { keys: this.place, error: messageOf(thrown) };
      this.#parts.log.error("the shared keys cannot be used, so requests are refused", fields);
    }
  }
}
