// `kubevouch kubeconfig`: prints a kubeconfig for a node, a user or a ServiceAccount.
import { type Command, InvalidArgumentError, Option } from "commander";
import { HOUR, SECOND, systemClock, timestamp } from "../../../base/clock.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { MASTERS, NODES_GROUP, nodeUsername } from "../../../model/users.ts";
import { DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { parseDuration, parseText } from "../../shared/flag-values.ts";
import { parseNodeName, parseServiceAccount, parseSubject } from "../../shared/identity-flags.ts";
import { printNote } from "../../shared/report.ts";
import { printText } from "../../shared/terminal.ts";
import type { Credential, DataDir, ServiceAccountName } from "./credentials.ts";

interface KubeconfigFlags {
  readonly node?: string;
  readonly user?: string;
  readonly group?: readonly string[];
  readonly serviceAccount?: ServiceAccountName;
  readonly duration: number;
  readonly dataDir: string;
  readonly kubeconfig?: string;
}

const EXAMPLES = `
Examples:
  (umask 077; kubevouch kubeconfig --node node-a > node-a.kubeconfig)
  kubevouch kubeconfig --user ann --group developers --duration 8h
  kubevouch kubeconfig --service-account default/web`;

export function registerKubeconfig(program: Command): void {
  const command = program.command("kubeconfig").description("print a kubeconfig with a short-lived credential");
  for (const option of options()) command.addOption(option);
  command.addHelpText("after", EXAMPLES).action(printKubeconfig);
}

function options(): Option[] {
  return [
    new Option("--node <name>", "a client certificate for this node")
      .argParser(parseNodeName)
      .conflicts(["user", "group", "serviceAccount"]),
    new Option("--user <name>", "a client certificate for this user").argParser(parseSubject),
    new Option("--group <name>", "a group of that user (repeatable)").argParser<string[]>((text, earlier = []) => [
      ...new Set([...earlier, parseSubject(text)]),
    ]),
    new Option("--service-account <namespace/name>", "a token for this account, from the running server")
      .argParser(parseServiceAccount)
      .conflicts(["user", "group"]),
    new Option("--duration <duration>", "how long the credential lasts").argParser(parseLifetime).default(HOUR, "1h"),
    new Option("--data-dir <folder>", "the server's data directory")
      .argParser(parseText)
      .default(DEFAULT_OPTIONS.dataDir),
    new Option("--kubeconfig <file>", "ask for the token with this kubeconfig, not the data directory's")
      .argParser(parseText)
      .conflicts(["node", "user", "dataDir"]),
  ];
}

async function printKubeconfig(flags: KubeconfigFlags, command: Command): Promise<void> {
  const dataDir = { path: flags.dataDir, isNamed: command.getOptionValueSource("dataDir") !== "default" };
  const { kubeconfig, username, id = "none", expires } = await issueCredential(flags, dataDir);
  printText(kubeconfig);
  printNote(`issued to ${username}: credential id ${id}, expires ${timestamp(expires)}`);
  if (flags.group?.includes(MASTERS))
    printNote(
      `warning: ${MASTERS} may do anything, whatever the roles say, until the certificate expires or is revoked`,
    );
}

async function issueCredential(flags: KubeconfigFlags, dataDir: DataDir): Promise<Credential> {
  const { node, user, group = [], serviceAccount, duration, kubeconfig } = flags;
  const { issueCertificate, issueToken } = await import("./credentials.ts");
  if (serviceAccount) return issueToken(serviceAccount, duration, kubeconfig ?? dataDir);
  if (node)
    return issueCertificate({ username: nodeUsername(node), groups: [NODES_GROUP] }, duration, dataDir, systemClock);
  if (user) return issueCertificate({ username: user, groups: group }, duration, dataDir, systemClock);
  throw new UsageError("say whose kubeconfig to print: --node NAME, --user NAME or --service-account NAMESPACE/NAME");
}

function parseLifetime(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds < SECOND || milliseconds > 2 ** 32 * SECOND)
    throw new InvalidArgumentError("Give at least 1s and at most 2^32 seconds.");
  return milliseconds;
}
