// `kubevouch lint`: its flags and help.
import { type Command, InvalidArgumentError } from "commander";
import { CHECKS } from "../../../analysis/lint/checks.ts";
import { addSourceOptions } from "../../questions/source-flags.ts";
import { addOutputOption } from "../../shared/report.ts";

const HELP = `
Checks:
${Object.entries(CHECKS)
  .map(([id, summary]) => `  ${id.padEnd(22)}${summary}`)
  .join("\n")}

Exit codes: 0 clean, 1 findings, 2 bad usage or unreadable input.

Examples:
  kubevouch lint -f deploy/
  helm template ./chart | kubevouch lint -f - --ignore missing-role
  kubevouch lint -f deploy/ -o sarif > rbac.sarif`;

export function registerLint(program: Command): void {
  const command = program
    .command("lint")
    .description("find roles and bindings that do not mean what they seem to")
    .option("--ignore <id>", "leave out the findings of this check (repeatable)", addCheckId)
    .addHelpText("after", HELP);
  addOutputOption(addSourceOptions(command), "sarif").action(async (flags) => {
    const { runLint } = await import("./run.ts");
    await runLint(flags, program.version() ?? "");
  });
}

function addCheckId(id: string, earlier: readonly string[] = []): string[] {
  if (Object.hasOwn(CHECKS, id)) return [...earlier, id];
  throw new InvalidArgumentError(`The checks are ${Object.keys(CHECKS).join(", ")}.`);
}
addCheckId.choices = Object.keys(CHECKS);
