import type { Cipher } from "./cipher.ts";
import { isSealed, keyNameOf, missingCipher } from "./encoding.ts";

/** How a store's values are encrypted, and which of them are not yet as they would be written now. */
export class AtRest {
  readonly #cipher: Cipher | undefined;
  readonly #stale = new Map<string, string>();

  constructor(cipher: Cipher | undefined) {
    this.#cipher = cipher;
  }

  /** From the store key of each such value to the name of the key that it needs, or "" if it is not encrypted. */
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

  /** Takes note of a key's latest value. Throws if it cannot be opened. */
  see(key: string, stored: Uint8Array | undefined): void {
    if (!stored || this.#cipher?.isCurrent(key, stored)) {
      this.#stale.delete(key);
      return;
    }
    this.open(key, stored);
    if (this.#cipher) this.#stale.set(key, isSealed(stored) ? keyNameOf(stored) : "");
  }
}
