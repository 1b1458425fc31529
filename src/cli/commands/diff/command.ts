// `kubevouch diff`: its arguments, flags and help.
import type { Command } from "commander";
import { addAcceptBlindSpots, addSourceOptions } from "../../questions/source-flags.ts";
import { parseText } from "../../shared/flag-values.ts";
import { addOutputOption } from "../../shared/report.ts";

const HELP = `
-f, --kubeconfig or --context gives a common base over which both sides are laid; without them no cluster is read.
/dev/null is a side with nothing in it. The flags for rendering apply to both sides.
Exit codes: 0 nothing gained, 1 a permission gained or a way opened, 2 a new or changed blind spot, bad usage or unreadable input.

Examples:
  kubevouch diff --since origin/main . -o markdown
  kubevouch diff main/deploy deploy -o sarif > rbac.sarif
  helm template ./chart | kubevouch diff released.yaml -
  kubevouch diff /dev/null operator.yaml`;

export function registerDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("show the ways that a change opens, and the permissions that each subject gains and loses")
    .argument("<old>", "a file, a folder, a snapshot, or - for standard input; with --since, the only path")
    .argument("[new]", "the same, after the change")
    .option("--since <revision>", "compare the path with itself as it was at this git revision", parseText)
    .addHelpText("after", HELP);
  addOutputOption(addAcceptBlindSpots(addSourceOptions(command)), "markdown", "sarif").action(
    async (before, after, flags) => {
      const { runDiff } = await import("./run.ts");
      await runDiff(after === undefined ? [before] : [before, after], flags, program.version() ?? "");
    },
  );
}
