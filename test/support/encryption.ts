// Files for --encryption-provider-config. A key's secret follows from its name.
import { createHash } from "node:crypto";
import { loadCipher } from "../../src/server/config/encryption.ts";
import { folderWith } from "./folder.ts";

export const IDENTITY = { identity: {} };

export const secretOf = (name, bytes = 32) => createHash("sha256").update(name).digest().toString("base64", 0, bytes);

export const aesgcm = (...names) => ({ aesgcm: { keys: names.map((name) => ({ name, secret: secretOf(name) })) } });

/** The path of a file with these entries. */
export function encryptionFile(...resources) {
  const file = { apiVersion: "apiserver.config.k8s.io/v1", kind: "EncryptionConfiguration", resources };
  return `${folderWith({ "encryption.json": JSON.stringify(file) })}/encryption.json`;
}

/** With these providers for Secrets. */
export const cipherOf = (...providers) => loadCipher(encryptionFile({ resources: ["secrets"], providers }));
