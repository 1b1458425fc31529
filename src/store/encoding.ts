// How objects become keys and values. A value's first byte says how the rest is encoded.

import { UsageError } from "../base/usage-error.ts";
import type { KubeObject, ResourceId } from "../model/objects.ts";
import { parseStored } from "./stored-json.ts";

export interface ObjectKey {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly name: string;
}

const PLAIN_JSON = "j";
/** "g": AES-GCM around a value of another encoding. The length of the key's name, and that name, follow. */
export const SEALED = 0x67;
const utf8 = new TextDecoder();

export function keyOf(resource: ResourceId, namespace: string, name: string): string {
  return `${resource}/${namespace}/${name}`;
}

export function parseKey(key: string): ObjectKey {
  const [resource = "", namespace = "", name = ""] = key.split("/");
  return { resource, namespace, name };
}

/** The keys of a resource, of its part in one namespace, or of one object there, lie in [from, to). */
export function keyRange(resource: ResourceId, namespace?: string, name?: string): { from: string; to: string } {
  if (namespace !== undefined && name !== undefined) {
    const key = keyOf(resource, namespace, name);
    return { from: key, to: `${key}\0` };
  }
  const prefix = namespace === undefined ? resource : `${resource}/${namespace}`;
  return { from: `${prefix}/`, to: `${prefix}0` };
}

export function encodeJson(stored: string): Uint8Array {
  return Buffer.from(PLAIN_JSON + stored);
}

export function decodeJson(value: Uint8Array, revision: number): string {
  const text = utf8.decode(value);
  if (text[0] !== PLAIN_JSON) throw new Error(`revision ${revision} has the unknown encoding ${value[0]}`);
  return text.slice(1);
}

export function decodeObject(value: Uint8Array, revision: number): KubeObject {
  return parseStored(decodeJson(value, revision), revision);
}

export function isPlainJson(value: Uint8Array): boolean {
  return String.fromCharCode(value[0] ?? 0, value[1] ?? 0) === `${PLAIN_JSON}{`;
}

export function isSealed(value: Uint8Array): boolean {
  return value[0] === SEALED;
}

export function sealedHeaderLength(sealed: Uint8Array): number {
  return 2 + (sealed[1] ?? 0);
}

/** The name of the key that encrypted the value. */
export function keyNameOf(sealed: Uint8Array): string {
  return Buffer.from(sealed.subarray(2, sealedHeaderLength(sealed))).toString();
}

/** `what` names stored data whose format number is not the one that this release reads. */
export function unknownFormat(what: string, found: unknown, readable: number): UsageError {
  return new UsageError(
    `${what} has format ${found} and this kubevouch reads formats up to ${readable}: use a newer kubevouch`,
  );
}

export function missingCipher(key: string, sealed: Uint8Array): UsageError {
  const name = JSON.stringify(keyNameOf(sealed));
  return new UsageError(
    `the stored value of ${key} is encrypted with the key ${name}: give the --encryption-provider-config that has it`,
  );
}
