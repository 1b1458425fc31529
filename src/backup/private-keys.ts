// A backup holds private keys in the form that etcd holds them in: sealed, or marked as plain text.
import { SECRETS } from "../model/types/core.ts";
import { type Cipher, openPrivate, sealPrivate } from "../store/cipher.ts";
import { isSealed } from "../store/encoding.ts";
import { PRIVATE_KEYS } from "../store/etcd/layout.ts";
import type { Entry } from "./contents.ts";

export function plainKey(name: string, text: string): Entry {
  return { name: PRIVATE_KEYS + name, value: sealPrivate(undefined, name, text) };
}

export function textOfKey({ name, value }: Entry, cipher: Cipher | undefined): string {
  return openPrivate(isSealed(value) ? cipher : undefined, name.slice(PRIVATE_KEYS.length), value);
}

/** Seals a plain key where the cipher encrypts Secrets. A sealed key stays as it is. */
export function protectKey(key: Entry, cipher: Cipher | undefined): Entry {
  if (isSealed(key.value) || !cipher?.encrypts(SECRETS)) return key;
  return { name: key.name, value: sealPrivate(cipher, key.name.slice(PRIVATE_KEYS.length), textOfKey(key, cipher)) };
}
