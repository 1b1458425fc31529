// How a command finds the server that it talks to.
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import type { Endpoint } from "../../outbound/endpoint.ts";
import { ADMIN_KUBECONFIG } from "../../outbound/kubeconfig-text.ts";
import { DEFAULT_DATA_DIR } from "../../server/config/options.ts";
import { parseText } from "./flag-values.ts";

export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly dataDir?: string;
}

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
export async function connect(flags: ConnectionFlags): Promise<Endpoint> {
  const { kubeconfigsOfEnvironment, readUserKubeconfig } = await import("../../outbound/user-kubeconfig.ts");
  const paths = namedKubeconfig(flags) ?? kubeconfigsOfEnvironment() ?? defaultKubeconfig();
  return readUserKubeconfig(paths, flags.context).endpoint;
}

function namedKubeconfig({ kubeconfig, dataDir }: ConnectionFlags): string[] | undefined {
  if (kubeconfig !== undefined) return [kubeconfig];
  if (dataDir === undefined) return undefined;
  const path = join(dataDir, ADMIN_KUBECONFIG);
  if (existsSync(path)) return [path];
  throw new UsageError(`${path} does not exist: name the --data-dir of a "kubevouch serve", or give --kubeconfig FILE`);
}

function defaultKubeconfig(): string[] {
  const candidates = [join(DEFAULT_DATA_DIR, ADMIN_KUBECONFIG), join(homedir(), ".kube", "config")];
  const found = candidates.find((path) => existsSync(path));
  // A cloned repository could hold this file, and so choose the server or name an exec plug-in. The server writes it as
  // 0600.
  if (found && found === candidates[0] && process.platform !== "win32" && statSync(found).mode & 0o077) {
    throw new UsageError(
      `${found} is readable by other users, so it is not trusted: pass --kubeconfig FILE to choose a cluster`,
    );
  }
  if (found) return [found];
  throw new UsageError(
    `there is no kubeconfig at ${candidates.join(" or ")}: give --kubeconfig FILE or --data-dir FOLDER, or set KUBECONFIG`,
  );
}
