// --cert-dir: the folder in which the serving certificate is looked for, and put if it is missing.
// Upstream: k8s.io/apiserver/pkg/server/options/serving.go.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import type { GeneratedKeys } from "../../../pki/generated.ts";
import { writePrivateFile } from "../../../pki/private-file.ts";
import type { ServerOptions } from "../../config/options.ts";

export type ServingFiles = Pick<ServerOptions, "tlsCertFile" | "tlsPrivateKeyFile">;

/** The --tls-* flags go before the folder. A generated certificate is followed by its CA, so clients can trust the file. */
export async function findServingFiles(
  options: ServerOptions,
  generated: GeneratedKeys,
  hosts: readonly string[],
): Promise<ServingFiles> {
  const { certDir } = options;
  if (certDir === undefined || options.tlsCertFile || options.tlsPrivateKeyFile) return options;
  const files = { tlsCertFile: join(certDir, "apiserver.crt"), tlsPrivateKeyFile: join(certDir, "apiserver.key") };
  if (Object.values(files).some(existsSync)) return files;
  try {
    mkdirSync(certDir, { recursive: true, mode: 0o700 });
  } catch (thrown) {
    throw new UsageError(`cannot use ${certDir} as --cert-dir: ${messageOf(thrown)}`);
  }
  const { cert, key } = await generated.serving(hosts);
  writePrivateFile(files.tlsPrivateKeyFile, key);
  writePrivateFile(files.tlsCertFile, `${cert.trimEnd()}\n${(await generated.authority()).cert}`);
  return files;
}
