// The text of docs/reference/flags.md, from the commands' own definitions.
import { type Argument, Command, type Option } from "commander";
import { registerCommands } from "../src/cli/commands/index.ts";

const OPENING = `# Commands and flags

<!-- Written by \`npm run docs:flags\` from the definitions in src/cli. Change those, and run it again. -->

Every command also takes \`-h\` or \`--help\`, which adds examples, and \`kubevouch --version\` prints the version.
A flag's value follows a space or \`=\`. A value in square brackets can be left out. A duration is written as \`90s\`,
\`10m\` or \`1h30m\`.

To complete all of these with the Tab key, add \`source <(kubevouch completion bash)\` to \`~/.bashrc\`, or
\`source <(kubevouch completion zsh)\` to \`~/.zshrc\` after \`compinit\`.`;

export async function flagReference(): Promise<string> {
  const program = new Command("kubevouch");
  await registerCommands(program);
  const commands = runnable(program);
  const contents = table(["Command", "What it does"], commands.map(contentsRow));
  return `${[OPENING, contents, ...commands.flatMap(section)].join("\n\n")}\n`;
}

function runnable(command: Command): Command[] {
  return command.commands.length > 0 ? command.commands.flatMap(runnable) : [command];
}

function nameOf(command: Command): string {
  return command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function contentsRow(command: Command): string[] {
  const name = nameOf(command);
  return [`[\`${name}\`](#${name.replaceAll(" ", "-")})`, prose(command.description())];
}

function section(command: Command): string[] {
  const flags = command.options.filter(({ hidden }) => !hidden);
  const headings = [...new Set(flags.map(({ helpGroupHeading }) => helpGroupHeading))];
  return [
    `## ${nameOf(command)}`,
    `\`\`\`text\n${command.createHelp().commandUsage(command)}\n\`\`\``,
    ...(command.registeredArguments.length > 0 ? [argumentTable(command.registeredArguments)] : []),
    ...headings.flatMap((heading) => [
      ...(heading ? [`### ${heading.replace(/:$/, "")}`] : []),
      flagTable(flags.filter(({ helpGroupHeading }) => helpGroupHeading === heading)),
    ]),
  ];
}

function argumentTable(values: readonly Argument[]): string {
  const rows = values.map((argument) => [`\`${argument.name()}\``, meaning(argument)]);
  return table(["Argument", "Meaning"], rows);
}

function flagTable(flags: readonly Option[]): string {
  const rows = flags.map((flag) => [`\`${flag.flags}\``, `${meaning(flag)}${flag.mandatory ? " (required)" : ""}`]);
  return table(["Flag", "Meaning"], rows);
}

function meaning({ description, argChoices, defaultValue, defaultValueDescription }: Option | Argument): string {
  const choices = argChoices ? `: ${argChoices.map((choice) => `\`${choice}\``).join(", ")}` : "";
  const fallback = String(defaultValueDescription ?? defaultValue ?? "");
  return `${prose(description)}${choices}${fallback && ` (default: ${prose(fallback)})`}`;
}

/** Keeps Markdown from reading a help text as mark-up. */
function prose(text: string): string {
  return text.replace(/[\\`*_<[~$]/g, "\\$&").replace(/\s+/g, " ");
}

function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}
