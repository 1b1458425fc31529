// `kubevouch who-can`: its arguments, flags and help.
import type { Command } from "commander";
import { addNamespaceOptions, addQuestionOptions, TARGET_HELP, VERB_HELP } from "../../questions/question-flags.ts";
import { GRAPH_FORMATS } from "../../shared/report.ts";

const HELP = `
Exit codes: 0 answered (system:masters always can), 2 bad usage or unreadable input.

Examples:
  kubevouch who-can get secrets -n shop -f manifests/
  helm template ./chart | kubevouch who-can create clusterrolebindings -f -`;

export function registerWhoCan(program: Command): void {
  const command = program
    .command("who-can")
    .description("list the users, groups, service accounts and nodes that may do something")
    .argument("<verb>", VERB_HELP)
    .argument("<target>", TARGET_HELP)
    .addHelpText("after", HELP);
  addQuestionOptions(addNamespaceOptions(command), ...GRAPH_FORMATS).action(async (verb, target, flags) => {
    const { answerWhoCan } = await import("./run.ts");
    await answerWhoCan(verb, target, flags);
  });
}
