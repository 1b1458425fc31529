// `kubevouch serve`: starts the server, and stops it on a signal.
// Upstream: k8s.io/kubernetes/cmd/kube-apiserver/app/server.go.
import type { Command } from "commander";
import { systemClock } from "../../../base/clock.ts";
import type { Environment } from "../../../server/setup/start.ts";
import { jsonLog, printText, shellWord } from "../../shared/terminal.ts";
import { buildServerOptions, type ServeFlags, serveFlags } from "./options.ts";

export function registerServe(program: Command): void {
  const command = program.command("serve").description("serve the Kubernetes API for identity and access");
  for (const flag of serveFlags()) command.addOption(flag);
  command
    .addHelpText("after", "\nExample:\n  kubevouch serve -f manifests/")
    .action((flags: ServeFlags) => serve(flags));
}

export async function serve(flags: ServeFlags, added: Pick<Environment, "seed" | "testHooks"> = {}): Promise<void> {
  const options = buildServerOptions(flags);
  if (flags.auditLogPath)
    await (await import("../../shared/overwrite.ts")).refuseToOverwrite("--audit-log-path", flags.auditLogPath, flags);
  if (flags.inMemory && flags.dataDir)
    jsonLog.warn("--in-memory keeps nothing, so --data-dir is neither read nor written");
  if (flags.watchCache !== undefined) jsonLog.warn("--watch-cache has no effect: watches always come from the store");
  const fromFiles = flags.filename && (await manifestSeed(flags.filename));
  const seed: Environment["seed"] = async (engine) => {
    await fromFiles?.(engine);
    await added.seed?.(engine);
  };
  const stopping = stopSignal();
  const { startServer } = await import("../../../server/setup/start.ts");
  const server = await startServer(options, { ...added, clock: systemClock, log: jsonLog, seed });
  const kubeconfig = server.kubeconfig ? `export KUBECONFIG=${shellWord(server.kubeconfig)}\n` : "";
  printText(`kubevouch is serving on ${server.url}\n${kubeconfig}`);
  await stopping;
  await server.stop();
  // A call to a webhook or an issuer that hangs would keep the process for as long as its time-out.
  process.stdout.write("", () => process.exit(0));
}

/** The files are read first, so that a mistake in one stops the start before anything is written. */
async function manifestSeed(paths: readonly string[]): Promise<Environment["seed"]> {
  const { readManifests } = await import("../../../sources/manifests/manifests.ts");
  const { applyManifests } = await import("../../../server/setup/apply-manifests.ts");
  const manifests = await readManifests(paths);
  return (engine) => applyManifests(engine, manifests, jsonLog);
}

/** Later signals change nothing: a terminal and a wrapper such as npm each pass on the same Ctrl-C. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, resolve);
  });
}
