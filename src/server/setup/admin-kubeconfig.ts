import { lstatSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ADMIN_KUBECONFIG, kubeconfigText } from "../../outbound/kubeconfig-text.ts";
import { writePrivateFile } from "../../pki/private-file.ts";
import type { ServerKeys } from "./keys/server-keys.ts";

export interface AdminKubeconfig {
  readonly path: string | undefined;
  /** Removes the file if it was a temporary one. */
  release(): void;
}

/** A server without a data directory lends the file from a private temporary folder. */
export function writeAdminKubeconfig(
  dataDir: string | undefined,
  server: string,
  { rootCa, administrator }: ServerKeys,
): AdminKubeconfig {
  if (!administrator) {
    // One from an earlier start would no longer be accepted.
    if (dataDir !== undefined) rmSync(join(dataDir, ADMIN_KUBECONFIG), { force: true });
    return { path: undefined, release() {} };
  }
  const folder = dataDir ?? mkdtempSync(join(tmpdir(), "kubevouch-"));
  const path = resolve(folder, ADMIN_KUBECONFIG);
  const text = kubeconfigText({ server, ca: rootCa, user: { name: "admin", ...administrator } });
  const release = (): void => (dataDir === undefined ? rmSync(folder, { recursive: true, force: true }) : undefined);
  try {
    // A temporary file need not survive a crash, so it is not flushed.
    if (dataDir === undefined) writeFileSync(path, text, { mode: 0o600 });
    else if (!holdsPrivately(path, text)) writePrivateFile(path, text);
  } catch (thrown) {
    release();
    throw thrown;
  }
  return { path, release };
}

/** Leaving such a file alone lets a server start again on a full disk. */
function holdsPrivately(path: string, text: string): boolean {
  try {
    const found = lstatSync(path);
    return found.isFile() && (found.mode & 0o777) === 0o600 && readFileSync(path, "utf8") === text;
  } catch {
    return false;
  }
}
