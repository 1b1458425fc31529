// `kubevouch can-i`: its arguments, flags and help.
// Upstream: k8s.io/kubectl/pkg/cmd/auth/cani.go.
import { type Command, Option } from "commander";
import {
  addNamespaceOptions,
  addQuestionOptions,
  addSubjectOptions,
  TARGET_HELP,
  VERB_HELP,
} from "../../questions/question-flags.ts";

const HELP = `
Without --as it asks about the caller of a live cluster. A live cluster's own verdict counts, where it gives one.
Exit codes: 0 yes (in any root), 1 no, 2 bad usage or unreadable input.

Examples:
  kubevouch can-i get secrets/db -n shop --as system:serviceaccount:shop:web -f manifests/
  kubevouch can-i create pods --subresource exec --as jane --as-group dev --context staging
  kubevouch can-i --list -n shop --as jane -f manifests/`;

export function registerCanI(program: Command): void {
  const command = program
    .command("can-i")
    .description("say whether a user may do something, and why or why not")
    .argument("[verb]", VERB_HELP)
    .argument("[target]", TARGET_HELP)
    .addOption(
      new Option("--list", "list all that the user may do in the namespace").conflicts(["subresource", "quiet"]),
    )
    .addOption(new Option("-q, --quiet", "answer by the exit code alone").conflicts("output"))
    .addHelpText("after", HELP);
  addQuestionOptions(addNamespaceOptions(addSubjectOptions(command))).action(async (verb, target, flags) => {
    const { answerCanI } = await import("./run.ts");
    await answerCanI(verb, target, flags);
  });
}
