// Whom a question is about.
import type { Command } from "commander";
import { UsageError } from "../../base/usage-error.ts";
import { type UserInfo, withImpliedGroups } from "../../model/users.ts";
import { parseText, repeated } from "./flag-values.ts";

export interface SubjectFlags {
  readonly as?: string;
  readonly asGroup?: readonly string[];
}

export function addSubjectOptions(command: Command): Command {
  return command
    .option("--as <user>", "the user, or system:serviceaccount:NAMESPACE:NAME, or system:node:NAME", parseText)
    .option("--as-group <group>", "a group of that user (repeatable)", repeated);
}

/** With the groups that the server adds when kubectl is given the same flags. */
export function askedUser({ as, asGroup = [] }: SubjectFlags): UserInfo {
  if (as === undefined) {
    throw new UsageError("say whom to ask about, such as --as jane or --as system:serviceaccount:NAMESPACE:NAME");
  }
  return withImpliedGroups(as, asGroup);
}
