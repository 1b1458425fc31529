// Applies checksums and encryption at rest to a store's values, and tracks those that need rewriting.
// Upstream: k8s.io/apiserver/pkg/storage/value/transformer.go.

import { addChecksum, checkedContent, DamagedValueError, isIntact } from "./checksum.ts";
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
    return addChecksum(key, this.#cipher ? this.#cipher.seal(key, plain) : plain);
  }

  /** Throws if the value is damaged or cannot be decrypted. */
  open(key: string, stored: Uint8Array): Uint8Array {
    return this.#decrypt(key, checkedContent(key, stored));
  }

  /** Records whether a key's latest value is stale. Throws if it is damaged or cannot be decrypted. */
  track(key: string, stored: Uint8Array | undefined): void {
    const content = stored && checkedContent(key, stored);
    // A value without a checksum is parsed here once, since a parser's error elsewhere would quote it.
    if (content && content === stored && !isIntact(key, content)) throw new DamagedValueError(key);
    if (!content || this.#cipher?.isCurrent(key, content)) {
      this.#stale.delete(key);
      return;
    }
    this.#decrypt(key, content);
    if (this.#cipher) this.#stale.set(key, isSealed(content) ? keyNameOf(content) : "");
  }

  #decrypt(key: string, content: Uint8Array): Uint8Array {
    if (this.#cipher) return this.#cipher.open(key, content);
    if (isSealed(content)) throw missingCipher(key, content);
    return content;
  }
}
