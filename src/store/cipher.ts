// Encryption at rest, with AES-GCM. An encrypted value is the byte "g", the length of the key's name in one byte, that
// name, the nonce, the ciphertext and the tag.
// Upstream: k8s.io/apiserver/pkg/storage/value/encrypt/aes/aes.go.
import { type CipherGCMTypes, createCipheriv, createDecipheriv, type KeyObject, randomBytes } from "node:crypto";
import { UsageError } from "../base/usage-error.ts";
import type { ResourceId } from "../model/objects.ts";
import { SECRETS } from "../model/types/core.ts";
import { isSealed, keyNameOf, missingCipher, SEALED, sealedHeaderLength } from "./encoding.ts";

export interface AesKey {
  /** At most 255 bytes. It is stored with each value, and is no secret. */
  readonly name: string;
  readonly secret: KeyObject;
}

export const IDENTITY = "identity";
export type Provider = AesKey | typeof IDENTITY;

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const PLAIN_TEXT = "t";
const UNENCRYPTED: readonly Provider[] = [IDENTITY];

/** Each `key` is a store key, `RESOURCE/NAMESPACE/NAME`. A value opens only under the key that it was sealed for. */
export class Cipher {
  readonly #rules: ReadonlyMap<string, readonly Provider[]>;

  /** By resource, `*.GROUP`, `*.` or `*.*`. The first provider of a list writes, and all of them read. */
  constructor(rules: ReadonlyMap<string, readonly Provider[]>) {
    this.#rules = rules;
  }

  /** Whether new values are encrypted, which they are not where `identity` comes first. */
  encrypts(resource: ResourceId): boolean {
    return this.#providersForResource(resource)[0] !== IDENTITY;
  }

  seal(key: string, plain: Uint8Array): Uint8Array {
    const [writer = IDENTITY] = this.#providersForKey(key);
    return writer === IDENTITY ? plain : encrypt(writer, key, plain);
  }

  /** Throws a UsageError that says what the configuration lacks. */
  open(key: string, stored: Uint8Array): Uint8Array {
    const providers = this.#providersForKey(key);
    for (const provider of providers) {
      const plain = tryOpen(provider, key, stored);
      if (plain) return plain;
    }
    throw new UsageError(`the stored value of ${key} ${explainOpenFailure(providers, stored)}`);
  }

  /** Whether the value is stored as it would be written now. */
  isCurrent(key: string, stored: Uint8Array): boolean {
    const [writer = IDENTITY] = this.#providersForKey(key);
    return tryOpen(writer, key, stored) !== undefined;
  }

  #providersForKey(key: string): readonly Provider[] {
    return this.#providersForResource(key.slice(0, key.indexOf("/")));
  }

  #providersForResource(resource: ResourceId): readonly Provider[] {
    const dot = resource.indexOf(".");
    const group = dot < 0 ? "" : resource.slice(dot + 1);
    return this.#rules.get(resource) ?? this.#rules.get(`*.${group}`) ?? this.#rules.get("*.*") ?? UNENCRYPTED;
  }
}

/** A private key's text, protected as Secrets are: in the clear unless `cipher?.encrypts(SECRETS)`. */
export function sealPrivate(cipher: Cipher | undefined, name: string, text: string): Uint8Array {
  const plain = Buffer.from(PLAIN_TEXT + text);
  return cipher ? cipher.seal(privateStoreKey(name), plain) : plain;
}

/** Throws a UsageError that says what the configuration lacks. */
export function openPrivate(cipher: Cipher | undefined, name: string, stored: Uint8Array): string {
  const key = privateStoreKey(name);
  if (!cipher && isSealed(stored)) throw missingCipher(key, stored);
  const text = Buffer.from(cipher ? cipher.open(key, stored) : stored).toString();
  if (text[0] !== PLAIN_TEXT) throw new UsageError(`the stored value of ${key} has an unknown encoding`);
  return text.slice(1);
}

/** False once the Secrets' first provider has changed: the value is then to be sealed and written again. */
export function isPrivateCurrent(cipher: Cipher | undefined, name: string, stored: Uint8Array): boolean {
  return cipher ? cipher.isCurrent(privateStoreKey(name), stored) : !isSealed(stored);
}

/** No namespace can have this name, so a private key cannot be passed off as a Secret, nor a Secret as one. */
function privateStoreKey(name: string): string {
  return `${SECRETS}/(private keys)/${name}`;
}

function encrypt({ name, secret }: AesKey, key: string, plain: Uint8Array): Uint8Array {
  const header = Buffer.concat([Buffer.of(SEALED, Buffer.byteLength(name)), Buffer.from(name)]);
  const nonce = randomBytes(NONCE_BYTES);
  const aes = createCipheriv(algorithmOf(secret), secret, nonce, { authTagLength: TAG_BYTES });
  aes.setAAD(Buffer.concat([header, Buffer.from(key)]));
  return Buffer.concat([header, nonce, aes.update(plain), aes.final(), aes.getAuthTag()]);
}

function tryOpen(provider: Provider, key: string, stored: Uint8Array): Uint8Array | undefined {
  if (provider === IDENTITY) return isSealed(stored) ? undefined : stored;
  return isSealed(stored) && keyNameOf(stored) === provider.name ? decrypt(provider, key, stored) : undefined;
}

function decrypt({ secret }: AesKey, key: string, stored: Uint8Array): Uint8Array | undefined {
  const nonceAt = sealedHeaderLength(stored);
  const [textAt, tagAt] = [nonceAt + NONCE_BYTES, stored.length - TAG_BYTES];
  if (tagAt < textAt) return undefined;
  const nonce = stored.subarray(nonceAt, textAt);
  const aes = createDecipheriv(algorithmOf(secret), secret, nonce, { authTagLength: TAG_BYTES });
  aes.setAAD(Buffer.concat([stored.subarray(0, nonceAt), Buffer.from(key)]));
  aes.setAuthTag(stored.subarray(tagAt));
  const plain = aes.update(stored.subarray(textAt, tagAt));
  try {
    aes.final();
    return plain;
  } catch {
    return undefined;
  }
}

function algorithmOf({ symmetricKeySize = 0 }: KeyObject): CipherGCMTypes {
  return `aes-${symmetricKeySize * 8}-gcm` as CipherGCMTypes;
}

function explainOpenFailure(providers: readonly Provider[], stored: Uint8Array): string {
  const file = "--encryption-provider-config";
  if (!isSealed(stored))
    return `is not encrypted, and ${file} has no identity provider for it: add "- identity: {}" as the last provider until it is rewritten`;
  const name = keyNameOf(stored);
  return providers.some((provider) => provider !== IDENTITY && provider.name === name)
    ? `does not open with the key ${JSON.stringify(name)} of ${file}: that is not the secret that encrypted it, or the value is damaged`
    : `is encrypted with the key ${JSON.stringify(name)}, which ${file} does not list for it`;
}
