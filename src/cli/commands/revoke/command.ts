// `kubevouch revoke`: revokes a token or a client certificate, given by its id or in a file.
import type { Command } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import { addConnectionOptions, type ConnectionFlags, connect } from "../../shared/connection.ts";
import { parseText } from "../../shared/flag-values.ts";
import { printable, printText } from "../../shared/terminal.ts";

interface RevokeFlags extends ConnectionFlags {
  readonly file?: string;
  readonly reason?: string;
}

const EXAMPLES = `
Examples:
  kubevouch revoke -f ann.kubeconfig --reason "laptop stolen"
  kubevouch revoke -f - < token
  kubevouch revoke JTI=0b6c1f0e-7d0a-4c55-9f0b-3f6f1c2a9d41`;

export function registerRevoke(program: Command): void {
  const command = program
    .command("revoke")
    .description("withdraw one token or client certificate")
    .argument("[id]", "a credential id: JTI=… or X509SHA256=…")
    .option("-f, --file <file>", "a token, certificate or kubeconfig to revoke; - is standard input", parseText)
    .option("--reason <text>", "why, for those who read the Revocation", parseText);
  addConnectionOptions(command).addHelpText("after", EXAMPLES).action(revoke);
}

async function revoke(id: string | undefined, flags: RevokeFlags): Promise<void> {
  if ((id === undefined) === (flags.file === undefined))
    throw new UsageError(
      "say what to revoke: either a credential id, or --file with a token, certificate or kubeconfig",
    );
  const { parseCredentialId, readCredentials } = await import("./credentials.ts");
  const { submitRevocation } = await import("./submit.ts");
  const found =
    flags.file === undefined ? [parseCredentialId(id ?? "")] : await readCredentials(flags.file, Date.now());
  for (const credential of found.filter((each) => typeof each !== "string")) {
    const { summary, warnings } = await submitRevocation(await connect(flags), credential, flags.reason);
    printText(`${printable(summary)}\n`);
    for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
  }
  // Of a kubeconfig's two credentials, the one that can be revoked is.
  const obstacles = found.filter((each) => typeof each === "string");
  if (obstacles.length > 0) throw new UsageError(obstacles.join("; "));
}
