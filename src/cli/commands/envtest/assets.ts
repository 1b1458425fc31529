// The folder that envtest takes its programs from: a script for each stand-in, and a link to kubectl.
// Upstream: sigs.k8s.io/controller-runtime/pkg/internal/testing/process.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { validateControllers } from "../../../server/config/controllers.ts";
import { findProgram } from "../../../sources/repository/sandbox.ts";
import { commaList } from "../../shared/flag-values.ts";
import { shellWord } from "../../shared/terminal.ts";

const CONTROLLERS_VARIABLE = "KUBEVOUCH_CONTROLLERS";

/** envtest passes --insecure-port and --unsafe-no-fsync only to a program whose help has a line that starts with them. */
const ETCD_HELP = `kubevouch's stand-in for etcd. It only tells the stand-in for kube-apiserver where to keep its objects.
  --data-dir FOLDER
  --listen-client-urls URL
  --unsafe-no-fsync`;
const API_SERVER_HELP = "kubevouch's stand-in for kube-apiserver. For its flags, run: kubevouch serve --help";

export function controllersFromEnvironment(): string[] {
  const controllers = commaList(process.env[CONTROLLERS_VARIABLE] ?? "");
  validateControllers(controllers, CONTROLLERS_VARIABLE);
  return controllers;
}

/**
 * Returns the folder's absolute path. Its name is a digest of its contents, so installations never share one, and a
 * folder of real programs is never written to. Each file is replaced in one step, since a suite may be starting it.
 */
export function writeAssets(parent = defaultParent()): string {
  const main = realpathSync(process.argv[1] ?? "");
  const scripts = Object.entries({
    etcd: buildScript(ETCD_HELP, [join(dirname(main), "commands/envtest/etcd.js")]),
    "kube-apiserver": buildScript(API_SERVER_HELP, [main, "envtest", "--stand-in", "--"]),
  });
  const kubectl = findProgram("kubectl");
  const digest = createHash("sha256")
    .update(JSON.stringify([scripts, kubectl]))
    .digest("hex");
  const folder = resolve(parent, `envtest-${digest.slice(0, 12)}`);
  const replace = (name: string, write: (path: string) => void): void => {
    const temporary = join(folder, `.${randomUUID()}`);
    write(temporary);
    renameSync(temporary, join(folder, name));
  };
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of scripts) replace(name, (path) => writeFileSync(path, text, { mode: 0o755 }));
    if (kubectl) replace("kubectl", (path) => symlinkSync(kubectl, path));
  } catch (thrown) {
    throw new UsageError(`cannot write ${folder} (${messageOf(thrown)}): choose another place with --bin-dir`);
  }
  return folder;
}

function defaultParent(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "kubevouch");
}

/** envtest asks for the help before each start, so the shell answers that without starting Node.js. */
function buildScript(help: string, nodeArguments: readonly string[]): string {
  return `#!/bin/sh
case "$1" in --help | -h) echo ${shellWord(help)}; exit ;; esac
exec ${[process.execPath, ...nodeArguments].map(shellWord).join(" ")} "$@"
`;
}
