// Generates the completion script for bash.
import { type CommandNode, everyCommand, shellQuote, type ValueNode } from "./tree.ts";

/** It needs nothing of the bash-completion package, and leaves file names to readline, which knows how to quote them. */
const COMPLETER = `
# Sets "words" to the line up to the cursor. Bash also splits COMP_WORDS at = and :, and this joins those again.
_kubevouch_words() {
  local line=\${COMP_LINE:0:COMP_POINT} i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=(''); fi
    line=\${line#"\${line%%[![:space:]]*}"}
    words[\${#words[@]} - 1]+=\${line:0:\${#COMP_WORDS[i]}}
    line=\${line:\${#COMP_WORDS[i]}}
  done
}

_kubevouch() {
  local words=() command=kubevouch position=0 flag='' ended='' kind choices word
  _kubevouch_words
  local current=\${words[\${#words[@]} - 1]} head=''
  for word in "\${words[@]:1:\${#words[@]} - 2}"; do
    if [[ $flag ]]; then flag=''
    elif [[ ! $ended && $word == -- ]]; then ended=yes
    elif [[ ! $ended && $word == -?* ]]; then _kubevouch_find "$command $word" && flag=$word
    elif ((position == 0)) && _kubevouch_find "$command $word flags"; then command+=" $word"
    else
      _kubevouch_find "$command $position" && [[ $kind == program ]] && ended=program
      position=$((position + 1))
    fi
  done

  if [[ $ended == program ]]; then kind=file
  elif [[ $flag ]]; then _kubevouch_find "$command $flag"
  elif [[ ! $ended && $current == --*=* ]]; then head=\${current%%=*}=; _kubevouch_find "$command $head"
  elif [[ ! $ended && $current == -* ]]; then _kubevouch_find "$command flags"
  else _kubevouch_find "$command $position" || [[ $ended ]] || _kubevouch_find "$command flags"
  fi

  COMPREPLY=()
  [[ $kind == list && $current == *,* ]] && head=\${current%,*},
  case $kind in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    program) compopt -o default; mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
    word | list)
      # Readline replaces only $2, the end of the current word.
      local kept=\${current%"$2"}
      for word in "\${choices[@]}"; do
        word=$head$word
        if [[ $word == "$current"* ]]; then COMPREPLY+=("\${word#"$kept"}"); fi
      done ;;
  esac
}

complete -F _kubevouch kubevouch kubectl-vouch
`;

type Offered = Pick<ValueNode, "kind" | "choices">;

export function bashScript(root: CommandNode): string {
  return `# Completes kubevouch in bash. "kubevouch completion --help" says how to install it.

# Sets "kind" and "choices" for a command's flags, a flag's value, or the argument at a position.
_kubevouch_find() {
  case $1 in
${everyCommand(root).flatMap(buildCases).join("\n")}
    *) kind=text choices=(); return 1 ;;
  esac
}
${COMPLETER}`;
}

function buildCases({ path, flags, arguments: values, commands }: CommandNode): string[] {
  const buildCase = (places: readonly string[], { kind, choices }: Offered): string => {
    const patterns = places.map((place) => shellQuote([...path, place].join(" ")));
    return `    ${patterns.join(" | ")}) kind=${kind} choices=(${choices.map(shellQuote).join(" ")}) ;;`;
  };
  const subcommands: Offered = { kind: "word", choices: commands.flatMap((each) => each.path.slice(-1)) };
  return [
    buildCase(["flags"], { kind: "word", choices: flags.flatMap(({ names }) => names) }),
    ...flags.flatMap(({ names, value, needsValue }) =>
      value ? [buildCase([...(needsValue ? names : []), `${names.at(-1)}=`], value)] : [],
    ),
    ...(commands.length > 0 ? [subcommands] : values).map((value, position) => buildCase([String(position)], value)),
  ];
}
