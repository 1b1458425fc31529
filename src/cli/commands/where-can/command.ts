// `kubevouch where-can`: its arguments, flags and help.
import type { Command } from "commander";
import { addQuestionOptions, addSubjectOptions, TARGET_HELP, VERB_HELP } from "../../questions/question-flags.ts";

const HELP = `
Exit codes: 0 somewhere, 1 nowhere, 2 bad usage or unreadable input.

Example:
  kubevouch where-can list secrets --as system:serviceaccount:shop:web -f manifests/`;

export function registerWhereCan(program: Command): void {
  const command = program
    .command("where-can")
    .description("list the namespaces in which a user may do something")
    .argument("<verb>", VERB_HELP)
    .argument("<target>", TARGET_HELP)
    .addHelpText("after", HELP);
  addQuestionOptions(addSubjectOptions(command)).action(async (verb, target, flags) => {
    const { answerWhereCan } = await import("./run.ts");
    await answerWhereCan(verb, target, flags);
  });
}
