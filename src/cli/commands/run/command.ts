// `kubevouch run`: its arguments, flags and help.
import type { Command } from "commander";
import { addRenderOptions } from "../../questions/source-flags.ts";
import { parseText, repeated } from "../../shared/flag-values.ts";

const HELP = `
The exit code is the command's, or 2 if it succeeded without any request as the identity. What was refused, and what was
granted but never used, goes to standard error. An envtest suite acts as the identity by impersonating $KUBEVOUCH_AS.

Examples:
  kubevouch run -f deploy/ --as system:serviceaccount:shop:operator -- go test ./...
  kubevouch run --as installer --learn roles.yaml -- helm install web ./chart`;

export function registerRun(program: Command): void {
  const run = program
    .command("run")
    .description("run a command as one identity against a throwaway server; --learn writes the roles that it needs")
    .usage("[options] -- <command...>")
    .argument("<command...>", "the program and its arguments, after --")
    .option(
      "-f, --filename <path>",
      "manifests to apply first: a file, a folder, an overlay, a chart, or - (repeatable)",
      repeated,
    )
    .requiredOption("--as <user>", "the user, or system:serviceaccount:NAMESPACE:NAME, or system:node:NAME", parseText)
    .option("--learn <file>", "allow that identity everything, and write the roles that the run needed", parseText)
    .option("--any-name", "with --learn, do not limit rules to the names of the objects that were used")
    .option("--no-webhooks", "switch admission webhooks off (otherwise only those with a loopback URL can be called)")
    .option("--check-owners", "turn on OwnerReferencesPermissionEnforcement, as OpenShift has it")
    .addHelpText("after", HELP)
    .action(async (command, flags) => (await import("./session.ts")).runSession(command, flags));
  addRenderOptions(run);
}
