// `kubevouch revoke`: revokes all credentials of an identity, or one that is given by its id or in a file.
import type { Command } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import { addConnectionOptions, type ConnectionFlags, connect } from "../../shared/connection.ts";
import { once, parseText } from "../../shared/flag-values.ts";
import { parseNodeName, parseServiceAccount, parseSubject } from "../../shared/identity-flags.ts";
import { printable, printText } from "../../shared/terminal.ts";
import type { IdentityFlags } from "./identity.ts";
import type { Outcome } from "./submit.ts";

interface RevokeFlags extends ConnectionFlags, IdentityFlags {
  readonly file?: string;
  readonly reason?: string;
}

const EXAMPLES = `
Examples:
  kubevouch revoke --node node-a --reason "machine lost"
  kubevouch revoke --user ann
  kubevouch revoke --service-account default/web
  kubevouch revoke -f ann.kubeconfig --reason "laptop stolen"
  kubevouch revoke -f - < token
  kubevouch revoke JTI=0b6c1f0e-7d0a-4c55-9f0b-3f6f1c2a9d41`;

export function registerRevoke(program: Command): void {
  const command = program
    .command("revoke")
    .description("shut out a node, user or service account, or withdraw one credential")
    .argument("[id]", "a credential id: JTI=… or X509SHA256=…")
    .option("-f, --file <file>", "a token, certificate or kubeconfig to revoke; - is standard input", once(parseText))
    .option(
      "--node <name>",
      "every credential that this node has had so far, and its pods' tokens",
      once(parseNodeName),
    )
    .option("--user <name>", "every credential that this user has had so far", once(parseSubject))
    .option(
      "--service-account <namespace/name>",
      "every token that this account has had so far",
      once(parseServiceAccount),
    )
    .option("--reason <text>", "why, for those who read the Revocation", parseText);
  addConnectionOptions(command).addHelpText("after", EXAMPLES).action(revoke);
}

async function revoke(id: string | undefined, flags: RevokeFlags): Promise<void> {
  const given = [id, flags.file, flags.node, flags.user, flags.serviceAccount].filter((each) => each !== undefined);
  if (given.length !== 1)
    throw new UsageError(
      "say what to revoke, with just one of --node, --user, --service-account, a credential id, or --file with a token, certificate or kubeconfig",
    );
  if (id === undefined && flags.file === undefined) {
    const { revokeIdentity } = await import("./identity.ts");
    return printOutcome(await revokeIdentity(await connect(flags), flags, flags.reason));
  }
  const { parseCredentialId, readCredentials } = await import("./credentials.ts");
  const { submitRevocation } = await import("./submit.ts");
  const found =
    flags.file === undefined ? [parseCredentialId(id ?? "")] : await readCredentials(flags.file, Date.now());
  for (const credential of found.filter((each) => typeof each !== "string"))
    printOutcome(await submitRevocation(await connect(flags), credential, flags.reason));
  // Of a kubeconfig's two credentials, the one that can be revoked is.
  const obstacles = found.filter((each) => typeof each === "string");
  if (obstacles.length > 0) throw new UsageError(obstacles.join("; "));
}

function printOutcome({ summary, notes = [], warnings }: Outcome): void {
  for (const line of [summary, ...notes]) printText(`${printable(line)}\n`);
  for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
}
