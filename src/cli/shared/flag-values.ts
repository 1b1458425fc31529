// Parses flag values as Kubernetes' own programs do, and turns a row of a flag table into a commander option.
import { InvalidArgumentError, Option } from "commander";
import { HOUR } from "../../base/clock.ts";
import { parseDurationMillis } from "../../base/duration.ts";

const MAX_PERIOD_MS = 2_500_000 * HOUR;

/** What a parser tells shell completion of the values that it takes. */
export interface CompletionHint {
  readonly choices: readonly string[];
  readonly isList?: boolean;
}

/** In milliseconds. */
export function parseDuration(text: string): number {
  const milliseconds = parseDurationMillis(text);
  if (milliseconds === undefined)
    throw new InvalidArgumentError("Give a duration such as 90s, 10m or 1h30m; the largest unit is h.");
  return milliseconds;
}

/** A duration that cannot be 0. */
export function parsePeriod(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === 0 || milliseconds > MAX_PERIOD_MS)
    throw new InvalidArgumentError("Give more than 0 and at most 2500000h.");
  return milliseconds;
}

export function parseBoolean(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw new InvalidArgumentError("Give true or false.");
}
parseBoolean.choices = ["true", "false"];

export function oneOf(choices: readonly string[]): ((text: string) => string) & CompletionHint {
  const parse = (text: string): string => {
    if (!choices.includes(text)) throw new InvalidArgumentError(`Give ${choices.join(" or ")}.`);
    return text;
  };
  return Object.assign(parse, { choices });
}

export function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

/** An empty value usually comes from an unset variable, and must not fall back to a default in silence. */
export function parseText(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give a value, or leave the flag out.");
  return text;
}

/** For a flag of which a second must not replace the first in silence. */
export function once<T>(parse: (text: string) => T): (text: string, earlier: T | undefined) => T {
  return (text, earlier) => {
    if (earlier !== undefined)
      throw new InvalidArgumentError("The flag is given twice: run the command once for each.");
    return parse(text);
  };
}

/** For a flag that can be given several times. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, parseText(text)];
}

/** For a flag that takes a comma-separated list, and can be given several times. */
export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean),
  ];
}

export function commaListOf(known: readonly string[]): typeof commaList & CompletionHint {
  const parse: typeof commaList = (text, earlier) => {
    const list = commaList(text, earlier);
    const unknown = list.find((item) => !known.includes(item));
    if (unknown)
      throw new InvalidArgumentError(`kubevouch has no ${JSON.stringify(unknown)}; it has ${known.join(", ")}.`);
    return list;
  };
  return Object.assign(parse, { choices: known, isList: true });
}

/** Without `parse`, the value is any text that is not empty. */
export type Flag = readonly [flags: string, description: string, parse?: (text: string, earlier: never) => unknown];

/** By the heading under which `--help` lists them. */
export type FlagGroups = Readonly<Record<string, readonly Flag[]>>;

export function toOption([flags, description, parse = parseText]: Flag): Option {
  return new Option(flags, description).argParser<never>(parse as (text: string, earlier: never) => never);
}
