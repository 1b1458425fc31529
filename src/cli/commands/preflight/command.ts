// `kubevouch preflight`: its flags and help.
import { type Command, Option } from "commander";
import { repeated } from "../../shared/flag-values.ts";
import { addRoleOptions } from "../../shared/role-flags.ts";

const HELP = `
With no -f, --kubeconfig or --context the identity has only the default roles.
Exit 0: it can install them. Exit 1: it lacks something, also with -o yaml.

Examples:
  kubevouch preflight --as system:serviceaccount:ci:deployer --install deploy/ --context prod
  kubevouch preflight --as jane --install ./chart --method helm --default-namespace shop -o yaml`;

export function registerPreflight(program: Command): void {
  const command = program
    .command("preflight")
    .description("list all that an identity lacks to install manifests; -o yaml gives the roles")
    .requiredOption(
      "--install <path>",
      "the manifests: a file, a folder, an overlay, a chart, or - (repeatable)",
      repeated,
    )
    .addOption(
      new Option("--method <method>", "kubectl apply, kubectl apply --server-side, or helm")
        .choices(["apply", "server-side", "helm"])
        .default("apply"),
    )
    .addHelpText("after", HELP)
    .action(async (flags) => (await import("./run.ts")).runPreflight(flags));
  addRoleOptions(command);
}
