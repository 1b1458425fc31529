// The commands can-i, who-can and where-can.
import type { Command } from "commander";
import { parseText } from "./flag-values.ts";
import { addOutputOption } from "./report.ts";
import { addSourceOptions, parseNamespace } from "./source-flags.ts";

export const VERB_HELP = "get, list, watch, create, update, patch, delete, bind, impersonate, '*', …";
export const TARGET_HELP = "TYPE, TYPE/NAME or /URL, as for kubectl auth can-i";

export function addNamespaceOptions(command: Command): Command {
  return command
    .option(
      "-n, --namespace <name>",
      "ask in this namespace (default: the context's, or --default-namespace)",
      parseNamespace,
    )
    .option("-A, --all-namespaces", "ask about all namespaces at once, which takes a cluster-wide grant");
}

export function addQuestionOptions(command: Command, ...formats: string[]): Command {
  command.option("--subresource <name>", "such as log, exec, scale or status", parseText);
  return addOutputOption(addSourceOptions(command), ...formats);
}
