// How a command finds the server that it talks to.
import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { podContext } from "../../outbound/in-cluster.ts";
import { ADMIN_KUBECONFIG } from "../../outbound/kubeconfig-text.ts";
import { DEFAULT_DATA_DIR } from "../../server/config/options.ts";
import { parseText } from "./flag-values.ts";

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly dataDir?: string;
}

const IMPLICIT_KUBECONFIG = join(DEFAULT_DATA_DIR, ADMIN_KUBECONFIG);

export function addConnectionOptions(command: Command): Command {
  const options = [
    new Option(
      "--kubeconfig <file>",
      `the cluster's kubeconfig (default: $KUBECONFIG, else ${DEFAULT_DATA_DIR}/${ADMIN_KUBECONFIG}, else ~/.kube/config)`,
    ),
    new Option("--context <name>", "a context of that kubeconfig other than the current one"),
    new Option("--data-dir <folder>", "connect as the administrator of the server with this data directory"),
  ];
  for (const option of options) command.addOption(option.argParser(parseText));
  return command;
}

/** Reads the kubeconfig and sends nothing. A kubeconfig that is named but missing is an error, with no fallback. */
export async function connect({ kubeconfig, context, dataDir }: ConnectionFlags): Promise<Endpoint> {
  const { kubeconfigsOfEnvironment, readUserKubeconfig } = await import("../../outbound/kubeconfig.ts");
  if (kubeconfig !== undefined) return readUserKubeconfig([kubeconfig], context).endpoint;
  if (dataDir !== undefined) {
    const path = join(dataDir, ADMIN_KUBECONFIG);
    if (existsSync(path)) return connectAsAdmin(dataDir, context);
    throw new UsageError(
      `${path} does not exist: name the --data-dir of a "kubevouch serve", or give --kubeconfig FILE`,
    );
  }
  const listed = kubeconfigsOfEnvironment();
  if (listed) return readUserKubeconfig(listed, context).endpoint;
  if (existsSync(IMPLICIT_KUBECONFIG)) return connectAsAdmin(undefined, context);
  const home = join(homedir(), ".kube", "config");
  if (existsSync(home)) return readUserKubeconfig([home], context).endpoint;
  const pod = context === undefined ? podContext() : undefined;
  if (pod) return pod.endpoint;
  throw new UsageError(
    `there is no kubeconfig at ${IMPLICIT_KUBECONFIG} or ${home}: give --kubeconfig FILE or --data-dir FOLDER, or set KUBECONFIG`,
  );
}

/** Reads the administrator's kubeconfig, which must exist, in the data directory that the user named or else the default one. */
export async function connectAsAdmin(dataDir: string | undefined, context?: string): Promise<Endpoint> {
  const { readAdminKubeconfig } = await import("../../outbound/kubeconfig.ts");
  if (dataDir !== undefined) return readAdminKubeconfig(join(dataDir, ADMIN_KUBECONFIG), { isNamed: true, context });
  const fault = findImplicitFault();
  if (fault)
    throw new UsageError(
      `${IMPLICIT_KUBECONFIG} ${fault}, so it is not trusted: pass --data-dir FOLDER or --kubeconfig FILE to choose a cluster`,
    );
  return readAdminKubeconfig(IMPLICIT_KUBECONFIG, { isNamed: false, context });
}

/** A cloned repository could hold this file, or a link to the user's own. The server writes a plain file of mode 0600. */
function findImplicitFault(): string | undefined {
  if (realpathSync(IMPLICIT_KUBECONFIG) !== join(realpathSync("."), IMPLICIT_KUBECONFIG)) return "is behind a link";
  const stats = statSync(IMPLICIT_KUBECONFIG);
  if (!stats.isFile()) return "is not a plain file";
  return process.platform !== "win32" && stats.mode & 0o077 ? "is readable by other users" : undefined;
}
