// Applies encryption at rest to a store's values, and tracks those that need rewriting.
// Upstream: k8s.io/apiserver/pkg/storage/value/transformer.go.
import type { Cipher } from "./cipher.ts";
import { isSealed, keyNameOf, missingCipher } from "./encoding.ts";

export class AtRest {
  readonly #cipher: Cipher | undefined;
  readonly #stale = new Map<string, string>();

  constructor(cipher: Cipher | undefined) {
    this.#cipher = cipher;
  }

  /** The values that the first provider did not write: store key to encryption key name, or "" if unencrypted. */
  get stale(): ReadonlyMap<string, string> {
    return this.#stale;
  }

  seal(key: string, plain: Uint8Array): Uint8Array {
    return this.#cipher ? this.#cipher.seal(key, plain) : plain;
  }

  open(key: string, stored: Uint8Array): Uint8Array {
    if (this.#cipher) return this.#cipher.open(key, stored);
    if (isSealed(stored)) throw missingCipher(key, stored);
    return stored;
  }

  /** Records whether a key's latest value is stale. Throws if it cannot be decrypted. */
  track(key: string, stored: Uint8Array | undefined): void {
    if (!stored || this.#cipher?.isCurrent(key, stored)) {
      this.#stale.delete(key);
      return;
    }
    this.open(key, stored);
    if (this.#cipher) this.#stale.set(key, isSealed(stored) ? keyNameOf(stored) : "");
  }
}
