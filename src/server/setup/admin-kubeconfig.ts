// Writes the administrator's kubeconfig when the server starts.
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

/** Without a data directory, the file goes into a private temporary folder until `release`. */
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
    else if (!isUpToDate(path, text)) writePrivateFile(path, text);
  } catch (thrown) {
    release();
    throw thrown;
  }
  return { path, release };
}

/** Whether the file has this text and mode 0600. Skipping the write then lets a server restart on a full disk. */
function isUpToDate(path: string, text: string): boolean {
  try {
    const found = lstatSync(path);
    return found.isFile() && (found.mode & 0o777) === 0o600 && readFileSync(path, "utf8") === text;
  } catch {
    return false;
  }
}
