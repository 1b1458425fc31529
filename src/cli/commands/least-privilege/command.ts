// `kubevouch least-privilege`: its flags and help.
import { type Command, Option } from "commander";
import { addRoleOptions } from "../../questions/role-flags.ts";
import { parseText, repeated } from "../../shared/flag-values.ts";

const HELP = `
With -f, --kubeconfig or --context it also lists the grants that were never used, and exits 1 if there are any.

Examples:
  kubevouch least-privilege --audit-log audit.log --as system:serviceaccount:shop:web -f deploy/
  kubevouch least-privilege --audit-log old.log.gz --audit-log audit.log --as jane -o yaml
  kubevouch least-privilege --audit-log logs/ --since 30d --all-service-accounts --context production`;

export function registerLeastPrivilege(program: Command): void {
  const command = program
    .command("least-privilege")
    .description("give the smallest roles that allow what an identity did, from audit logs")
    .requiredOption(
      "--audit-log <path>",
      "an audit log or an export of one, a folder of them, or - (repeatable)",
      repeated,
    )
    .addOption(
      new Option(
        "--all-service-accounts",
        "rank every service account by the dangerous access that it never used",
      ).conflicts(["as", "asGroup"]),
    )
    .option("--since <time>", "count requests from then on: a date, an RFC 3339 time, or an age such as 30d", parseText)
    .option("--until <time>", "count requests up to then; a date includes its whole day, in UTC", parseText)
    .option("--include-refused", "also allow the requests that were refused")
    .option("--any-name", "do not limit rules to the names of the objects that were used")
    .addHelpText("after", HELP)
    .action(async (flags) => (await import("./run.ts")).runLeastPrivilege(flags));
  addRoleOptions(command);
}
