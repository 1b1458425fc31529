// The checksum around an object's stored value. It is outermost, so it can be checked without an encryption key, and
// it covers the key, so a value under another key fails too.
import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import { isJsonObject, tryParseJson } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import { isPlainJson, isSealed, parseKey } from "./encoding.ts";

/** Differs in almost every bit from the first bytes of format 1, which has no checksums. */
const CHECKSUMMED = 0x95;
const HEADER_BYTES = 5;

/** Names the key and never the value, which may be a Secret. */
export class DamagedValueError extends UsageError {
  constructor(key: string) {
    super(`the stored value of ${key} is damaged: run kubevouch store verify, or restore a backup`);
  }
}

export function addChecksum(key: string, content: Uint8Array): Uint8Array {
  const stored = Buffer.allocUnsafe(HEADER_BYTES + content.length);
  stored[0] = CHECKSUMMED;
  stored.writeUInt32BE(crc32(content, crc32(key)), 1);
  stored.set(content, HEADER_BYTES);
  return stored;
}

/** The value within the checksum. Throws if that does not match. A value of format 1 is returned as it is. */
export function checkedContent(key: string, stored: Uint8Array): Uint8Array {
  if (hasGoodChecksum(key, stored)) return stored.subarray(HEADER_BYTES, stored.length);
  if (isPlainJson(stored) || isSealed(stored)) return stored;
  throw new DamagedValueError(key);
}

export function hasGoodChecksum(key: string, stored: Uint8Array): boolean {
  if (stored[0] !== CHECKSUMMED || stored.length <= HEADER_BYTES) return false;
  let expected = 0;
  for (let at = 1; at < HEADER_BYTES; at++) expected = expected * 256 + (stored[at] as number);
  return crc32(stored.subarray(HEADER_BYTES, stored.length), crc32(key)) === expected;
}

/** A value of format 1 passes if it is the JSON of the object that its key names, or if it is encrypted. */
export function isIntact(key: string, stored: Uint8Array): boolean {
  if (stored[0] === CHECKSUMMED) return hasGoodChecksum(key, stored);
  if (!isPlainJson(stored)) return isSealed(stored);
  const bytes = stored.subarray(1, stored.length);
  const object = isUtf8(bytes) ? tryParseJson(new TextDecoder().decode(bytes)) : undefined;
  if (!isJsonObject(object) || !isJsonObject(object.metadata)) return false;
  const { namespace, name } = parseKey(key);
  // A key is UTF-8, which has no lone surrogates, though JSON can spell them.
  const same = (a: unknown, b: string): boolean => Buffer.from(String(a ?? "")).equals(Buffer.from(b));
  return same(object.metadata.name, name) && same(object.metadata.namespace, namespace);
}

/** The value as the present format stores it. Throws if it is damaged. */
export function toChecksummed(key: string, stored: Uint8Array): Uint8Array {
  if (!isIntact(key, stored)) throw new DamagedValueError(key);
  return stored[0] === CHECKSUMMED ? stored : addChecksum(key, stored);
}
