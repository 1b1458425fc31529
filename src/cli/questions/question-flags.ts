// The arguments and flags that state a question: the user (--as), the verb, the target and the namespace.
import type { Command } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import { type UserInfo, withImpliedGroups } from "../../model/users.ts";
import { parseText, repeated } from "../shared/flag-values.ts";
import { addOutputOption } from "../shared/report.ts";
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

export interface SubjectFlags {
  readonly as?: string;
  readonly asGroup?: readonly string[];
}

export function addSubjectOptions(command: Command): Command {
  return command
    .option("--as <user>", "the user, or system:serviceaccount:NAMESPACE:NAME, or system:node:NAME", parseText)
    .option("--as-group <group>", "a group of that user (repeatable)", repeated);
}

/** The user, with the groups that the server adds when kubectl impersonates with the same flags. */
export function askedUser({ as, asGroup = [] }: SubjectFlags): UserInfo {
  if (as === undefined) {
    throw new UsageError("say whom to ask about, such as --as jane or --as system:serviceaccount:NAMESPACE:NAME");
  }
  return withImpliedGroups(as, asGroup);
}
