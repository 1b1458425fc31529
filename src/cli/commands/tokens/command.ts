// `kubevouch tokens`: the flags and help of `inspect` and `legacy`.
import { type Command, Option } from "commander";
import { HOUR } from "../../../base/clock.ts";
import { DEFAULT_CLEAN_UP_PERIOD } from "../../../tokens/legacy-schedule.ts";
import { addConnectionOptions } from "../../shared/connection.ts";
import { parsePeriod, parseText, repeated } from "../../shared/flag-values.ts";
import { addOutputOption } from "../../shared/report.ts";

const INSPECT_HELP = `
The token goes only to the server of the kubeconfig, never to one that the token names.
Exit codes: 0 accepted (with --offline, decoded), 1 refused, 2 bad input or no answer.

Examples:
  kubectl create token web | kubevouch tokens inspect
  kubevouch tokens inspect --audience vault < token
  kubevouch tokens inspect --offline < token`;

export function registerTokens(program: Command): void {
  const tokens = program.command("tokens").description("look into service account tokens");
  registerInspect(tokens);
  registerLegacy(tokens);
}

function registerInspect(tokens: Command): void {
  const offline = new Option("--offline", "only decode the token, and send it nowhere");
  const command = tokens
    .command("inspect")
    .description("decode a token from standard input, and say why a server accepts or refuses it")
    .option("--audience <audience>", "ask for this audience, and not the server's own (repeatable)", repeated)
    .addOption(offline.conflicts(["audience", "kubeconfig", "context", "dataDir"]))
    .addHelpText("after", INSPECT_HELP)
    // An argument is most likely the token, and is refused without being repeated.
    .allowExcessArguments();
  addConnectionOptions(command).action(async (flags) => {
    const { inspectToken } = await import("./inspect.ts");
    await inspectToken(flags, command.args);
  });
}

function registerLegacy(tokens: Command): void {
  const period = new Option("--clean-up-period <duration>", "the cluster's period, which it does not tell");
  const command = tokens
    .command("legacy")
    .description("list the token Secrets of a cluster: last use, who mounts them, and what will happen when")
    .option("-n, --namespace <name>", "only this namespace", parseText)
    .addOption(period.argParser(parsePeriod).default(DEFAULT_CLEAN_UP_PERIOD, `${DEFAULT_CLEAN_UP_PERIOD / HOUR}h`));
  addConnectionOptions(addOutputOption(command)).action(async (flags) => {
    const { listLegacyTokens } = await import("./legacy.ts");
    await listLegacyTokens(flags);
  });
}
