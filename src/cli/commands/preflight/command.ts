// `kubevouch preflight`: its flags and help.
import { type Command, Option } from "commander";
import { addRoleOptions } from "../../questions/role-flags.ts";
import { addAcceptBlindSpots } from "../../questions/source-flags.ts";
import { repeated } from "../../shared/flag-values.ts";

const HELP = `
With no -f, --kubeconfig or --context the identity has only the default roles.
Exit 0: it can install them. Exit 1: it lacks something, or the install would be refused, also with -o yaml.
Exit 2: that depends on what the sources do not tell, such as whether a namespace or a CRD exists.

Examples:
  kubevouch preflight --as system:serviceaccount:ci:deployer --install deploy/ --context prod
  kubevouch preflight --as jane --install ./chart --method helm --release web --wait --default-namespace shop -o yaml`;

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
    .option("--upgrade-from <path>", "what is installed now: count the upgrade from it (repeatable)", repeated)
    .addOption(new Option("--once", "count a first install alone, and no repeat of it").conflicts("upgradeFrom"))
    .option("--uninstall", "also count helm uninstall, or kubectl delete -f")
    .option("--prune", "count kubectl apply --prune")
    .option("--release <name>", "the name of the Helm release, with which a chart is rendered")
    .option("--wait", "count helm --wait")
    .option("--wait-for-jobs", "count helm --wait-for-jobs")
    .option("--create-namespace", "count helm --create-namespace")
    .option("--take-ownership", "let helm adopt objects that belong to no release")
    .option("--client-side", "count helm --server-side=false, or Helm 3, which can send a generateName")
    .addHelpText("after", HELP)
    .action(async (flags) => (await import("./run.ts")).runPreflight(flags));
  addRoleOptions(addAcceptBlindSpots(command));
}
