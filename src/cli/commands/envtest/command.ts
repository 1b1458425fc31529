// `kubevouch envtest`: prints a folder for KUBEBUILDER_ASSETS. The kube-apiserver there calls it with --stand-in.
import { type Command, Option } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import { parseText } from "../../shared/flag-values.ts";
import { printText } from "../../shared/terminal.ts";

const HELP = `
Controllers are off, as they are in envtest. KUBEVOUCH_CONTROLLERS turns them on, and takes what serve's --controllers does.

Examples:
  KUBEBUILDER_ASSETS=$(kubevouch envtest) go test ./...
  KUBEBUILDER_ASSETS=$(kubevouch envtest) KUBEVOUCH_CONTROLLERS='*' go test -count=1 ./...`;

interface EnvtestFlags {
  readonly binDir?: string;
  readonly standIn?: boolean;
}

export function registerEnvtest(program: Command): void {
  program
    .command("envtest")
    .description("print a folder with stand-ins for kube-apiserver and etcd, for controller-runtime's envtest")
    .option("--bin-dir <folder>", "where to make that folder (default: ~/.cache/kubevouch)", parseText)
    .addOption(new Option("--stand-in").hideHelp())
    .allowExcessArguments()
    .addHelpText("after", HELP)
    .action(envtest);
}

async function envtest({ binDir, standIn }: EnvtestFlags, command: Command): Promise<void> {
  if (standIn) return (await import("./kube-apiserver.ts")).runApiServer(command);
  if (process.platform === "win32") throw new UsageError("the stand-ins are shell scripts, which Windows cannot start");
  if (command.args.length > 0) throw new UsageError("envtest takes no arguments");
  const { controllersFromEnvironment, writeAssets } = await import("./assets.ts");
  // envtest hides what its programs print, so a mistake in the variable is better told here.
  controllersFromEnvironment();
  printText(`${writeAssets(binDir)}\n`);
}
