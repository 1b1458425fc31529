// What the `tokens` commands print. Every cell and message can hold a stranger's text.
import { StatusError } from "../model/status.ts";
import { UsageError } from "../model/usage-error.ts";
import { ExchangeError } from "../outbound/request.ts";
import { printable } from "./terminal.ts";

const GAP = 3;
const WIDEST_PADDING = 64;

export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries())
      widths[index] = Math.max(widths[index] ?? 0, Math.min(cell.length, WIDEST_PADDING));
  }
  const lines = cells.map((row) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join(" ".repeat(GAP)));
  return lines.map((line) => `${line.trimEnd()}\n`).join("");
}

/** The escapes of `printable` are also JSON's, so the value stays the same. */
export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2).split("\n").map(printable).join("\n")}\n`);
}

export function printNote(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** For `catch`: a refusal or a missing answer ends the command with one line. */
export function asUsageError(what: string, censor = (text: string): string => text): (thrown: unknown) => never {
  return (thrown) => {
    const isServers = thrown instanceof StatusError || thrown instanceof ExchangeError;
    throw isServers ? new UsageError(`${what}: ${censor(thrown.message)}`) : thrown;
  };
}
