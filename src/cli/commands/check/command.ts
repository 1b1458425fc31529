// `kubevouch check`: its flags and help.
import type { Command } from "commander";
import { addAcceptBlindSpots, addSourceOptions } from "../../questions/source-flags.ts";
import { commaList, parsePeriod, parseText, repeated } from "../../shared/flag-values.ts";
import { addOutputOption } from "../../shared/report.ts";

const HELP = `
Without --rules it reports who can become cluster-admin without being bound to it, and what is dangerous and given to
everybody.
Exit codes: 0 no violation, 1 some, 2 blind spots leave that open, bad usage or unreadable input.

Examples:
  kubevouch check -f deploy/
  kubevouch check -f . --rules access-rules.yaml --since origin/main -o markdown
  kubevouch check --context production --rules access-rules.yaml --suggest --audit-log audit.log`;

export function registerCheck(program: Command): void {
  const command = program
    .command("check")
    .description("hold everybody to a team's rules on who may reach what, directly or by steps")
    .option("--rules <file>", "an AccessRules file, or - for standard input", parseText)
    .option(
      "--since <revision>",
      "report only the violations that the files did not have at this git revision",
      parseText,
    )
    .option("--suggest", "rank the smallest edits that end violations, and give a set that ends them all")
    .option(
      "--audit-log <path>",
      "with --suggest, prefer edits that break no request in this log or folder of logs (repeatable)",
      repeated,
    )
    .option(
      "--suggest-timeout <duration>",
      "with --suggest, stop trying edits after this long (default: 30s)",
      parsePeriod,
    )
    .option(
      "--api-audiences <list>",
      "the audiences that the API server accepts, for pods that name one (default: as for serve)",
      commaList,
    )
    .addHelpText("after", HELP);
  addOutputOption(addSourceOptions(addAcceptBlindSpots(command)), "markdown", "sarif").action(async (flags) =>
    (await import("./run.ts")).runCheck(flags, program.version() ?? ""),
  );
}
