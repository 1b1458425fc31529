// The generated CA of several replicas: one text, the JSON of its certificate and key.
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { Clock } from "../base/clock.ts";
import { UsageError } from "../base/usage-error.ts";
import { createAuthority, type KeyPair, startingBy } from "./issue.ts";
import { readOrCreateText, type SecretText } from "./secret-text.ts";

/** A running replica keeps the CA that it started with, so it cannot work with another. */
export async function loadSharedAuthority(secret: SecretText, clock: Clock): Promise<KeyPair> {
  const create = async (): Promise<string> => JSON.stringify(await createAuthority(clock.now()));
  const storedText = await readOrCreateText(secret, create, (text) => text);
  const stored = decodeAuthority(storedText, secret.place);
  const valid = await startingBy(stored, clock.now());
  if (valid !== stored) await secret.replace(storedText, JSON.stringify(valid));
  return readOrCreateText(secret, create, (text) => {
    const authority = decodeAuthority(text, secret.place);
    secret.follow((later) => {
      if (decodeAuthority(later, secret.place).key !== authority.key)
        throw new UsageError(`${secret.place} now holds another CA: restart this replica`);
    });
    return authority;
  });
}

/** Undefined unless the text holds a certificate with its key. */
export function parseAuthority(text: string): KeyPair | undefined {
  try {
    const { cert, key } = JSON.parse(text);
    const isPair = typeof key === "string" && new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
    return isPair ? { cert, key } : undefined;
  } catch {
    // The parser's own message would quote the text.
    return undefined;
  }
}

function decodeAuthority(text: string, place: string): KeyPair {
  const authority = parseAuthority(text);
  if (authority) return authority;
  throw new UsageError(
    `${place} holds no CA in the form that kubevouch writes; restore it from a backup, or remove it to start afresh, which ends every certificate issued so far`,
  );
}
