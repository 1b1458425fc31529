import { Option } from "commander";
import { parseText } from "../../../shared/flag-values.ts";

/** Without `parse`, the value is any text that is not empty. */
export type Flag = readonly [flags: string, description: string, parse?: (text: string, earlier: never) => unknown];

/** By the heading under which `--help` lists them. */
export type FlagGroups = Readonly<Record<string, readonly Flag[]>>;

export function optionOf([flags, description, parse = parseText]: Flag): Option {
  return new Option(flags, description).argParser<never>(parse as (text: string, earlier: never) => never);
}
