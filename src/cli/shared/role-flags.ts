// The commands that write roles: `preflight` and `least-privilege`.
import { type Command, Option } from "commander";
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { UsageError } from "../../base/usage-error.ts";
import { refuseSecondDash } from "../../sources/manifests/files.ts";
import { repeated } from "./flag-values.ts";
import { addOutputOption } from "./report.ts";
import { addSourceOptions, loadAccessModel, type SourceFlags } from "./source-flags.ts";
import { addSubjectOptions } from "./subject-flags.ts";

const PREFLIGHT_HELP = `
With no -f, --kubeconfig or --context the identity has only the default roles.
Exit 0: it can install them. Exit 1: it lacks something, also with -o yaml.

Examples:
  kubevouch preflight --as system:serviceaccount:ci:deployer --install deploy/ --context prod
  helm template web ./chart -n shop | kubevouch preflight --as jane --install - --method helm --default-namespace shop -o yaml`;

const LEAST_PRIVILEGE_HELP = `
With -f, --kubeconfig or --context it also lists the grants that were never used, and exits 1 if there are any.

Examples:
  kubevouch least-privilege --audit-log audit.log --as system:serviceaccount:shop:web -f deploy/
  kubevouch least-privilege --audit-log old.log.gz --audit-log audit.log --as jane -o yaml`;

export function registerRoleCommands(program: Command): void {
  const preflight = program
    .command("preflight")
    .description("list all that an identity lacks to install manifests; -o yaml gives the roles")
    .requiredOption("--install <path>", "the manifests: a file, a folder, or - (repeatable)", repeated)
    .addOption(
      new Option("--method <method>", "kubectl apply, kubectl apply --server-side, or helm")
        .choices(["apply", "server-side", "helm"])
        .default("apply"),
    )
    .addHelpText("after", PREFLIGHT_HELP)
    .action(async (flags) => (await import("../commands/preflight/run.ts")).runPreflight(flags));
  const leastPrivilege = program
    .command("least-privilege")
    .description("give the smallest roles that allow what an identity did, from audit logs")
    .requiredOption("--audit-log <file>", "audit events in JSON, gzipped or not, or - (repeatable)", repeated)
    .option("--include-refused", "also allow the requests that were refused")
    .option("--any-name", "do not limit rules to the names of the objects that were used")
    .addHelpText("after", LEAST_PRIVILEGE_HELP)
    .action(async (flags) => (await import("../commands/least-privilege/run.ts")).runLeastPrivilege(flags));
  for (const command of [preflight, leastPrivilege]) {
    addOutputOption(addSourceOptions(addSubjectOptions(command)), "yaml");
    const kubeconfig = command.options.find(({ long }) => long === "--kubeconfig");
    if (kubeconfig) kubeconfig.description = "read this live cluster, under any -f";
  }
}

export function namesSources({ filename, kubeconfig, context }: SourceFlags): boolean {
  return [filename, kubeconfig, context].some((flag) => flag !== undefined);
}

/** The named sources, or the default roles alone: never a cluster that no flag asks for. */
export async function loadNamedSources(flags: SourceFlags, otherInputs: readonly string[]): Promise<AccessModel> {
  refuseSecondDash([...(flags.filename ?? []), ...otherInputs]);
  if (flags.without && flags.kubeconfig === undefined && flags.context === undefined)
    throw new UsageError("--without is for a live cluster: add --kubeconfig or --context, or leave it out");
  if (namesSources(flags)) return loadAccessModel(flags);
  const [{ inventoryOf }, { AccessModel }] = await Promise.all([
    import("../../sources/inventory/builder.ts"),
    import("../../analysis/shared/access-model.ts"),
  ]);
  return new AccessModel(inventoryOf([]));
}
