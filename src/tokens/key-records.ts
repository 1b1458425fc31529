// The stored form of the generated signing keys. It is one text, so that a rotation is one write.
import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { isJsonObject } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";

/** Times are in milliseconds since the Unix epoch. */
export interface KeyRecord {
  /** Private for the signing key, public for a retired one. */
  readonly key: KeyObject;
  readonly created: number;
  /** No token that the key has signed expires later, legacy ones aside. */
  readonly lastExpiry: number;
  readonly signedLegacy: boolean;
}

export interface KeyRecords {
  readonly signing: KeyRecord;
  /** Newest first. */
  readonly retired: readonly KeyRecord[];
}

export function encodeKeyRecords({ signing, retired }: KeyRecords): string {
  const encode = ({ key, ...fields }: KeyRecord, type: "pkcs8" | "spki"): object => ({
    ...fields,
    key: key.export({ type, format: "pem" }),
  });
  const records = { signing: encode(signing, "pkcs8"), retired: retired.map((record) => encode(record, "spki")) };
  return `${JSON.stringify(records, null, 2)}\n`;
}

export function decodeKeyRecords(text: string, location: string): KeyRecords {
  try {
    const { signing, retired } = JSON.parse(text);
    return {
      signing: decodeRecord(signing, createPrivateKey),
      retired: retired.map((record: unknown) => decodeRecord(record, createPublicKey)),
    };
  } catch {
    // The parser's own message would quote the text.
    throw new UsageError(
      `${location} holds no private key in the form that kubevouch writes; restore it from a backup, or remove it to start afresh, which ends every token issued so far`,
    );
  }
}

function decodeRecord(record: unknown, parse: (pem: string) => KeyObject): KeyRecord {
  const { key, created, lastExpiry, signedLegacy } = isJsonObject(record) ? record : {};
  if (typeof key !== "string" || typeof signedLegacy !== "boolean") throw new TypeError("malformed record");
  if (typeof created !== "number" || typeof lastExpiry !== "number") throw new TypeError("malformed time");
  return { key: parse(key), created, lastExpiry, signedLegacy };
}
