// The tree of commands, flags and values that a shell can complete, read from commander's declarations.
import type { Argument, Command, Option } from "commander";
import type { CompletionHint } from "../../shared/flag-values.ts";

export interface ValueNode {
  /** A `word` is one of `choices`, and a `list` is several with commas between. Nothing is offered for `text`. */
  readonly kind: "word" | "list" | "file" | "folder" | "program" | "text";
  readonly name: string;
  readonly choices: readonly string[];
}

export interface FlagNode {
  readonly names: readonly string[];
  readonly description: string;
  readonly value?: ValueNode;
  /** A value that may be left out is offered only after `=`. */
  readonly needsValue: boolean;
}

export interface CommandNode {
  /** The words that name the command, starting with the program's name. */
  readonly path: readonly string[];
  readonly description: string;
  readonly flags: readonly FlagNode[];
  readonly arguments: readonly ValueNode[];
  readonly commands: readonly CommandNode[];
}

/** By the name in the help, as in `--out <file>` and `diff <old> <new>`. */
const KIND_BY_PLACEHOLDER = new Map<string, ValueNode["kind"]>([
  ["file", "file"],
  ["path", "file"],
  ["old", "file"],
  ["new", "file"],
  ["folder", "folder"],
  ["command", "program"],
]);

export function completionTree(command: Command, path: readonly string[]): CommandNode {
  const help = command.createHelp();
  const subtree = (each: Command): CommandNode =>
    each.name() === "help" ? helpNode(command, path) : completionTree(each, [...path, each.name()]);
  return {
    path,
    description: command.description(),
    flags: help.visibleOptions(command).map(flagNode),
    arguments: command.registeredArguments.map((argument) => valueNode(argument.name(), argument)),
    commands: help.visibleCommands(command).map(subtree),
  };
}

export function everyCommand(node: CommandNode): CommandNode[] {
  return [node, ...node.commands.flatMap(everyCommand)];
}

/** Quotes the text as one word of bash or zsh. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function helpNode(parent: Command, path: readonly string[]): CommandNode {
  const topic: ValueNode = { kind: "word", name: "command", choices: parent.commands.map((each) => each.name()) };
  return { path: [...path, "help"], description: "show a command's help", flags: [], arguments: [topic], commands: [] };
}

function flagNode(option: Option): FlagNode {
  const placeholder = /[<[](.+)[>\]]$/.exec(option.flags)?.[1];
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    description: option.description,
    value: placeholder === undefined ? undefined : valueNode(placeholder, option),
    needsValue: option.required,
  };
}

function valueNode(name: string, { argChoices, parseArg }: Option | Argument): ValueNode {
  const { choices = argChoices, isList }: Partial<CompletionHint> = { ...parseArg };
  if (choices) return { kind: isList ? "list" : "word", name, choices };
  return { kind: KIND_BY_PLACEHOLDER.get(name) ?? "text", name, choices: [] };
}
