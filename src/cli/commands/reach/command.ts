// `kubevouch reach`: shows how far a compromised node, ServiceAccount or user can escalate.
import type { Command } from "commander";
import { addAcceptBlindSpots, addSourceOptions } from "../../questions/source-flags.ts";
import { commaList, repeated } from "../../shared/flag-values.ts";
import { addOutputOption, GRAPH_FORMATS } from "../../shared/report.ts";

const HELP = `
The subject is node/NAME, sa/NAMESPACE/NAME, pod/NAMESPACE/NAME, user/NAME, group/NAME or a full user name.
Exit codes: 0 it does not end at cluster-admin, 1 it does, 2 blind spots leave that open, bad usage or unreadable input.

Examples:
  kubevouch reach sa/argocd/argocd-server -f install.yaml --default-namespace argocd
  kubevouch reach user/ann --as-group dev --as-group oncall -f cluster.json
  kubevouch reach pod/shop/web --context staging
  kubevouch reach node/worker-1 --context production --all
  kubevouch reach node/worker-1 -f cluster.json -o dot | dot -Tsvg > reach.svg`;

export function registerReach(program: Command): void {
  const command = program
    .command("reach")
    .description("show what a stolen node, pod, account or user gets, step by step")
    .argument("<subject>", "such as node/worker-1 or sa/shop/web")
    .option("--as-group <group>", "a further group of the subject (repeatable)", repeated)
    .option("--rules <file>", "an AccessRules file, of which only the controllers are used")
    .option("--all", "show every step and right with its evidence, and group none")
    .option(
      "--api-audiences <list>",
      "the audiences that the API server accepts, for pods that name one (default: as for serve)",
      commaList,
    )
    .addHelpText("after", HELP);
  addOutputOption(addSourceOptions(addAcceptBlindSpots(command)), ...GRAPH_FORMATS).action(async (subject, flags) =>
    (await import("./run.ts")).showReach(subject, flags),
  );
}
