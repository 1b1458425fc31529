// Generates the completion script for zsh.
import { type CommandNode, everyCommand, type FlagNode, shellQuote, type ValueNode } from "./tree.ts";

/** The script works both when it is sourced and as the file `_kubevouch` on `$fpath`. */
export function zshScript(root: CommandNode): string {
  return `#compdef kubevouch kubectl-vouch
# Completes kubevouch in zsh. "kubevouch completion --help" says how to install it.

${everyCommand(root).map(buildFunction).join("\n\n")}

if [[ $funcstack[1] == _kubevouch ]]; then _kubevouch "$@"; else compdef _kubevouch kubevouch kubectl-vouch; fi
`;
}

const functionName = ({ path }: CommandNode): string => `_${path.join("_")}`;

function buildFunction(node: CommandNode): string {
  const flags = node.flags.flatMap(flagSpecs);
  const body =
    node.commands.length > 0
      ? dispatch(node, flags)
      : argumentsCall("-S", [...flags, ...node.arguments.map(argumentSpec)]);
  return `${functionName(node)}() {\n${body}\n}`;
}

function argumentsCall(options: string, specs: readonly string[]): string {
  return [`  _arguments ${options}`, ...specs.map(shellQuote)].join(" \\\n    ");
}

function dispatch({ commands }: CommandNode, flags: readonly string[]): string {
  return `  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=(
${commands.map(({ path, description }) => `    ${shellQuote(`${path.at(-1)}:${description}`)}`).join("\n")}
  )
${argumentsCall("-C", [...flags, ": :->command", "*:: :->rest"])} && return
  case $state:$line[1] in
    command:*) _describe -t commands command subcommands ;;
${commands.map((each) => `    rest:${each.path.at(-1)}) ${functionName(each)} ;;`).join("\n")}
    *) return 1 ;;
  esac`;
}

/** Every flag is marked as repeatable, because commander does not tell which flags are. */
function flagSpecs({ names, description, value, needsValue }: FlagNode): string[] {
  const explanation = `[${description.replace(/[\\[\]]/g, "\\$&")}]`;
  return names.map((name) => {
    if (!value) return `*${name}${explanation}`;
    const joint = name.startsWith("--") ? "=" : "+";
    return `*${name}${joint}${needsValue ? "" : "-"}${explanation}${needsValue ? "" : ":"}${valueSpec(value)}`;
  });
}

function argumentSpec(value: ValueNode): string {
  return value.kind === "program" ? `(-)*::${valueSpec(value)}` : valueSpec(value);
}

function valueSpec({ kind, name, choices }: ValueNode): string {
  const actions: Record<ValueNode["kind"], string> = {
    word: `(${choices.join(" ")})`,
    list: `_sequence compadd - ${choices.join(" ")}`,
    file: "_files",
    folder: "_files -/",
    program: "_normal",
    text: " ",
  };
  return `:${name.replaceAll(":", "\\:")}:${actions[kind]}`;
}
