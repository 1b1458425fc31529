// Loads the keys of ServiceAccount tokens: a signing key from a flag or generated ones, and the verifying keys from
// flags.
import type { KeyObject } from "node:crypto";
import { UsageError } from "../../../base/usage-error.ts";
import type { GeneratedKeys } from "../../../pki/generated.ts";
import { Reloadable } from "../../../pki/reloadable.ts";
import { KeyRing, keyIdOf, readSigningKey, readVerifyingKeys, type Signer } from "../../../tokens/key-ring.ts";
import { RotatingKeys } from "../../../tokens/rotating-keys.ts";
import type { ServerOptions } from "../../config/options.ts";

export interface TokenKeys {
  readonly tokenKeys: Omit<KeyRing, "sign" | "replace">;
  /** Every token is signed here, which is how a generated key knows how long it must verify. */
  readonly tokenSigner: Signer;
  /** Absent where a flag names the signing key. */
  readonly rotatingKeys: RotatingKeys | undefined;
  /** Present where a flag names a key for legacy tokens alone. */
  readonly legacyKey: KeyRing | undefined;
  readonly files: readonly Pick<Reloadable<unknown>, "look">[];
}

export async function loadTokenKeys(options: ServerOptions, generated: GeneratedKeys): Promise<TokenKeys> {
  const files = options.serviceAccountKeyFile.map((path) => new Reloadable([path], () => readVerifyingKeys(path)));
  const verifying = (): KeyObject[] => files.flatMap(({ current }) => current);
  const { legacyKey, legacyFiles } = loadLegacyKey(options.serviceAccountPrivateKeyFile, verifying);
  const path = options.serviceAccountSigningKeyFile;
  if (!path) {
    const keys = await RotatingKeys.open(generated.tokenKeys(), generated.clock);
    keys.alsoVerifyWith(verifying());
    for (const file of files) file.onChange(() => keys.alsoVerifyWith(verifying()));
    return {
      tokenKeys: keys.ring,
      tokenSigner: keys,
      rotatingKeys: keys,
      legacyKey,
      files: [...files, ...legacyFiles],
    };
  }
  const signing = loadSigningKey(path, verifying);
  const ring = new KeyRing({ signing: signing.current, verifying: verifying() });
  const all = [...files, signing];
  for (const file of all) file.onChange(() => ring.replace({ signing: signing.current, verifying: verifying() }));
  return { tokenKeys: ring, tokenSigner: ring, rotatingKeys: undefined, legacyKey, files: [...all, ...legacyFiles] };
}

function loadLegacyKey(
  path: string | undefined,
  verifying: () => KeyObject[],
): { legacyKey?: KeyRing; legacyFiles: TokenKeys["files"] } {
  if (!path) return { legacyFiles: [] };
  const file = loadSigningKey(path, verifying);
  const legacyKey = new KeyRing({ signing: file.current, verifying: [] });
  file.onChange(() => legacyKey.replace({ signing: file.current, verifying: [] }));
  return { legacyKey, legacyFiles: [file] };
}

function loadSigningKey(path: string, verifying: () => KeyObject[]): Reloadable<KeyObject> {
  return new Reloadable([path], (previous) =>
    previous ? readNextSigningKey(path, verifying()) : readSigningKey(path),
  );
}

/** Files do not change at one instant, and a running server must not begin to issue tokens that it refuses. */
function readNextSigningKey(path: string, verifying: readonly KeyObject[]): KeyObject {
  const key = readSigningKey(path);
  if (verifying.length === 0 || verifying.map(keyIdOf).includes(keyIdOf(key))) return key;
  throw new UsageError(`the key in ${path} signs only once a --service-account-key-file holds it too`);
}
