// Parses the command line, runs the command, and turns an expected error into one line and an exit code.
import { createRequire } from "node:module";
import { basename } from "node:path";
import { Command, CommanderError } from "commander";
import { UsageError } from "../base/usage-error.ts";
import { StatusError } from "../model/status.ts";
import { ExchangeError } from "../outbound/endpoint.ts";
import { withoutJwts } from "../tokens/jwt.ts";
import { registerCommands } from "./commands/index.ts";
import { printable, printText } from "./shared/terminal.ts";

const BAD_USAGE = 2;

/** Runs the command that the process's arguments name, and sets its exit code. */
export async function runProgram(): Promise<void> {
  // A closed pipe or a full disk only loses notes and log lines. Without a listener, it would end the process.
  process.stderr.on("error", () => {});
  const program = newProgram();
  await registerCommands(program, process.argv[2]);
  try {
    await program.parseAsync(normalizeFlags(program, process.argv));
  } catch (thrown) {
    if (thrown instanceof UsageError || thrown instanceof ExchangeError) fail(thrown.message);
    else if (thrown instanceof StatusError) fail(`the server answered ${thrown.code}: ${thrown.message}`);
    else if (thrown instanceof CommanderError) process.exitCode = thrown.exitCode === 0 ? 0 : BAD_USAGE;
    else throw thrown;
  }
}

function newProgram(): Command {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  // kubectl runs a plug-in by the name of its link, and the help should show what the user typed.
  const isPlugIn = basename(process.argv[1] ?? "") === "kubectl-vouch";
  return new Command(isPlugIn ? "kubectl vouch" : "kubevouch")
    .description(description)
    .version(version)
    .exitOverride()
    .configureOutput({ writeOut: printText, outputError: (text) => fail(toOneLine(text)) });
}

function toOneLine(commanderError: string): string {
  return commanderError
    .trim()
    .replace(/^error: /, "")
    .replace("\n(Did", " (did");
}

/** What follows `--` is not flags, and stays as it is. */
function normalizeFlags(program: Command, argv: readonly string[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const flags = argv.slice(0, end).map((each) => stripValueIfUnknown(program, joinShortFlag(each)));
  return [...flags, ...argv.slice(end)];
}

/** Kubernetes' programs read `-n=web` as `-n web`. Commander would take the sign for a part of the value. */
function joinShortFlag(argument: string): string {
  return argument.replace(/^(-[a-zA-Z])=(?=.)/, "$1");
}

/** Commander suggests a flag only for a bare name, and would echo the value, which may be a secret. */
function stripValueIfUnknown(program: Command, argument: string): string {
  const name = /^(--[^=]+)=/.exec(argument)?.[1];
  return !name || isFlagOf(program, name) ? argument : name;
}

function isFlagOf(command: Command, name: string): boolean {
  return command.options.some(({ long }) => long === name) || command.commands.some((each) => isFlagOf(each, name));
}

function fail(message: string): void {
  process.stderr.write(`kubevouch: ${printable(withoutJwts(message))}\n`);
  process.exitCode = BAD_USAGE;
}
