// `kubevouch completion`: prints a shell's completion script.
import { Argument, type Command } from "commander";
import { printText } from "../../shared/terminal.ts";
import { bashScript } from "./bash.ts";
import { completionTree } from "./tree.ts";
import { zshScript } from "./zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript };

const HELP = `
For bash 4 or later, add this to ~/.bashrc:
  source <(kubevouch completion bash)

For zsh, add this to ~/.zshrc, after "autoload -U compinit && compinit":
  source <(kubevouch completion zsh)

A shell starts sooner with the script in a file, which you write again after an upgrade:
  kubevouch completion bash > ~/.local/share/bash-completion/completions/kubevouch
  kubevouch completion zsh > "\${fpath[1]}/_kubevouch"`;

export function registerCompletion(program: Command): void {
  program
    .command("completion")
    .description("print a script with which bash or zsh completes commands and flags")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(SCRIPTS)))
    .addHelpText("after", HELP)
    .action((shell: keyof typeof SCRIPTS) => {
      printText(SCRIPTS[shell](completionTree(program, ["kubevouch"])));
    });
}
