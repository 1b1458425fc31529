// Prints a command's answer: styled lines, tables, JSON, and notes on standard error.
import { styleText } from "node:util";
import { type Command, Option } from "commander";
import type { Origin } from "../../sources/inventory/inventory.ts";
import { printable, printText } from "./terminal.ts";

const STYLES = { good: "green", bad: "red", caution: "yellow", strong: "bold", faint: "dim" } as const;

/** A piece of a line. Its text is made printable, whoever wrote it. */
export type Span = string | { readonly text: string; readonly style: keyof typeof STYLES };
export type Line = Span | readonly Span[];

export const GRAPH_FORMATS = ["mermaid", "dot"];

/** `-o`: `text` by default, `json`, and any further formats. */
export function addOutputOption(command: Command, ...further: string[]): Command {
  return command.addOption(
    new Option("-o, --output <format>", "the form of the answer").choices(["text", "json", ...further]).default("text"),
  );
}

export function printLines(lines: Iterable<Line>): void {
  const coloured = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const shown = (span: Span): string => {
    if (typeof span === "string") return printable(span);
    return coloured
      ? styleText(STYLES[span.style], printable(span.text), { validateStream: false })
      : printable(span.text);
  };
  printText(Array.from(lines, (line) => `${[line].flat().map(shown).join("").trimEnd()}\n`).join(""));
}

export function plainText(line: Line): string {
  return [line]
    .flat()
    .map((span) => (typeof span === "string" ? span : span.text))
    .join("");
}

/** To standard error, so that the answer can be piped. */
export function printNote(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  printText(`${JSON.stringify(value, undefined, 2).split("\n").map(printable).join("\n")}\n`);
}

/** Rows whose cells line up under a heading. */
export function table(heading: readonly string[], rows: readonly (readonly Span[])[]): Line[] {
  const width = (span: Span | undefined): number =>
    printable(typeof span === "string" ? span : (span?.text ?? "")).length;
  const all = [heading.map((text): Span => ({ text, style: "strong" })), ...rows];
  const widths = heading.map((_, column) => all.reduce((max, row) => Math.max(max, width(row[column])), 0));
  return all.map((row) => row.flatMap((cell, column) => [cell, " ".repeat((widths[column] ?? 0) - width(cell) + 2)]));
}

/** Such as `roles.yaml:12`, or "" for an object of a live cluster. */
export function originText(origin: Origin | undefined): string {
  if (origin?.from === "file") return `${origin.file}:${origin.line}`;
  return origin?.from === "defaults" ? "Kubernetes default" : "";
}

/** Exit 0 is yes or clean, and 1 is no or findings. */
export function exitWith(yesOrClean: boolean): void {
  process.exitCode = yesOrClean ? 0 : 1;
}

/** Exit 2 in place of an all-clear that blind spots put in doubt. */
export function exitUndecided(): void {
  process.exitCode = 2;
}
