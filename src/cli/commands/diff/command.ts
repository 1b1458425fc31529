// `kubevouch diff`: its arguments, flags and help.
import type { Command } from "commander";
import { addOutputOption } from "../../shared/report.ts";
import { addSourceOptions } from "../../shared/source-flags.ts";

const HELP = `
-f, --kubeconfig or --context gives a common base over which both sides are laid; without them no cluster is read.
/dev/null is a side with nothing in it.
Exit codes: 0 nothing gained, 1 something gained, 2 bad usage or unreadable input.

Examples:
  kubevouch diff main/deploy deploy -o markdown
  helm template ./chart | kubevouch diff released.yaml -
  kubevouch diff /dev/null operator.yaml`;

export function registerDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("show the effective permissions that each subject gains and loses")
    .argument("<old>", "a file, a folder, a snapshot, or - for standard input")
    .argument("<new>", "the same, after the change")
    .addHelpText("after", HELP);
  addOutputOption(addSourceOptions(command), "markdown").action(async (before, after, flags) => {
    const { runDiff } = await import("./run.ts");
    await runDiff(before, after, flags);
  });
}
