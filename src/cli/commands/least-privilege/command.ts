// `kubevouch least-privilege`: its flags and help.
import type { Command } from "commander";
import { repeated } from "../../shared/flag-values.ts";
import { addRoleOptions } from "../../shared/role-flags.ts";

const HELP = `
With -f, --kubeconfig or --context it also lists the grants that were never used, and exits 1 if there are any.

Examples:
  kubevouch least-privilege --audit-log audit.log --as system:serviceaccount:shop:web -f deploy/
  kubevouch least-privilege --audit-log old.log.gz --audit-log audit.log --as jane -o yaml`;

export function registerLeastPrivilege(program: Command): void {
  const command = program
    .command("least-privilege")
    .description("give the smallest roles that allow what an identity did, from audit logs")
    .requiredOption("--audit-log <file>", "audit events in JSON, gzipped or not, or - (repeatable)", repeated)
    .option("--include-refused", "also allow the requests that were refused")
    .option("--any-name", "do not limit rules to the names of the objects that were used")
    .addHelpText("after", HELP)
    .action(async (flags) => (await import("./run.ts")).runLeastPrivilege(flags));
  addRoleOptions(command);
}
