// `kubevouch agent`: the node agent's flags and signals.
import { hostname } from "node:os";
import type { Command } from "commander";
import { HOUR, systemClock } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { dnsSubdomain } from "../../../model/names.ts";
import { parseText } from "../../shared/flag-values.ts";
import { jsonLog } from "../../shared/terminal.ts";

interface AgentFlags {
  readonly bootstrapKubeconfig?: string;
  readonly hostnameOverride?: string;
  readonly rootDir: string;
}

export function registerAgent(program: Command): void {
  program
    .command("agent")
    .description("join as a node, and keep its pods' tokens, Secrets and ConfigMaps in files")
    .option(
      "--bootstrap-kubeconfig <file>",
      "the credential to join with, while the node has no certificate",
      parseText,
    )
    .option("--hostname-override <name>", "the node's name (default: the host's name)", parseText)
    .option(
      "--root-dir <folder>",
      "for the node's credential and the pods' files",
      parseText,
      "/var/lib/kubevouch-agent",
    )
    .addHelpText("after", "\nExample:\n  kubevouch agent --bootstrap-kubeconfig bootstrap.kubeconfig --root-dir node-a")
    .action(agent);
}

async function agent({ bootstrapKubeconfig, hostnameOverride, rootDir }: AgentFlags): Promise<void> {
  if (process.platform === "win32") throw new UsageError("the agent needs POSIX links and modes, which Windows lacks");
  const nodeName = parseNodeName(hostnameOverride ?? hostname());
  const stopping = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => stopping.abort());
  const { runAgent } = await import("../../../agent/agent.ts");
  // In an outage there is no connection, and the clock's timers do not keep a process alive.
  const alive = setInterval(() => {}, HOUR);
  const task = { clock: systemClock, log: jsonLog, signal: stopping.signal };
  await runAgent({ nodeName, rootDir, bootstrapKubeconfig }, task).finally(() => clearInterval(alive));
}

/** Lower-cases the host name, as a kubelet does. */
function parseNodeName(host: string): string {
  const name = host.trim().toLowerCase();
  const problem = dnsSubdomain(name);
  if (problem) throw new UsageError(`the node's name ${JSON.stringify(name)} ${problem}: set --hostname-override`);
  return name;
}
