// The commands can-i, who-can and where-can.
import { type Command, Option } from "commander";
import { parseText } from "./flag-values.ts";
import { addOutputOption, GRAPH_FORMATS } from "./report.ts";
import { addSourceOptions, parseNamespace } from "./source-flags.ts";
import { addSubjectOptions } from "./subject-flags.ts";

const VERB = "get, list, watch, create, update, patch, delete, bind, impersonate, '*', …";
const TARGET = "TYPE, TYPE/NAME or /URL, as for kubectl auth can-i";

const CAN_I_HELP = `
Exit codes: 0 yes, 1 no, 2 bad usage or unreadable input.

Examples:
  kubevouch can-i get secrets/db -n shop --as system:serviceaccount:shop:web -f manifests/
  kubevouch can-i create pods --subresource exec --as jane --as-group dev --context staging
  kubevouch can-i --list -n shop --as jane -f manifests/`;

const WHO_CAN_HELP = `
Exit codes: 0 answered (system:masters always can), 2 bad usage or unreadable input.

Examples:
  kubevouch who-can get secrets -n shop -f manifests/
  helm template ./chart | kubevouch who-can create clusterrolebindings -f -`;

const WHERE_CAN_HELP = `
Exit codes: 0 somewhere, 1 nowhere, 2 bad usage or unreadable input.

Example:
  kubevouch where-can list secrets --as system:serviceaccount:shop:web -f manifests/`;

export function registerQuestions(program: Command): void {
  registerCanI(program);
  registerWhoCan(program);
  registerWhereCan(program);
}

function registerCanI(program: Command): void {
  const command = program
    .command("can-i")
    .description("say whether a user may do something, and why or why not")
    .argument("[verb]", VERB)
    .argument("[target]", TARGET)
    .addOption(
      new Option("--list", "list all that the user may do in the namespace").conflicts(["subresource", "quiet"]),
    )
    .addOption(new Option("-q, --quiet", "answer by the exit code alone").conflicts("output"))
    .addHelpText("after", CAN_I_HELP);
  addCommonOptions(addNamespaceOptions(addSubjectOptions(command))).action(async (verb, target, flags) => {
    const { answerCanI } = await import("../commands/can-i/run.ts");
    await answerCanI(verb, target, flags);
  });
}

function registerWhoCan(program: Command): void {
  const command = program
    .command("who-can")
    .description("list the users, groups, service accounts and nodes that may do something")
    .argument("<verb>", VERB)
    .argument("<target>", TARGET)
    .addHelpText("after", WHO_CAN_HELP);
  addCommonOptions(addNamespaceOptions(command), ...GRAPH_FORMATS).action(async (verb, target, flags) => {
    const { answerWhoCan } = await import("../commands/who-can/run.ts");
    await answerWhoCan(verb, target, flags);
  });
}

function registerWhereCan(program: Command): void {
  const command = program
    .command("where-can")
    .description("list the namespaces in which a user may do something")
    .argument("<verb>", VERB)
    .argument("<target>", TARGET)
    .addHelpText("after", WHERE_CAN_HELP);
  addCommonOptions(addSubjectOptions(command)).action(async (verb, target, flags) => {
    const { answerWhereCan } = await import("../commands/where-can/run.ts");
    await answerWhereCan(verb, target, flags);
  });
}

function addNamespaceOptions(command: Command): Command {
  return command
    .option(
      "-n, --namespace <name>",
      "ask in this namespace (default: the context's, or --default-namespace)",
      parseNamespace,
    )
    .option("-A, --all-namespaces", "ask about all namespaces at once, which takes a cluster-wide grant");
}

function addCommonOptions(command: Command, ...formats: string[]): Command {
  command.option("--subresource <name>", "such as log, exec, scale or status", parseText);
  return addOutputOption(addSourceOptions(command), ...formats);
}
