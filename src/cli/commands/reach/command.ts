// `kubevouch reach`: shows how far a compromised node, ServiceAccount or user can escalate.
import type { Command } from "commander";
import type { Reach } from "../../../analysis/reach/steps.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { commaList } from "../../shared/flag-values.ts";
import { addOutputOption, exitWith, GRAPH_FORMATS, printJson, printLines, printNote } from "../../shared/report.ts";
import { addSourceOptions, loadAccessModel, type SourceFlags } from "../../shared/source-flags.ts";

interface ReachFlags extends SourceFlags {
  readonly all?: boolean;
  readonly apiAudiences?: readonly string[];
  readonly output: string;
}

const HELP = `
The subject is node/NAME, sa/NAMESPACE/NAME, user/NAME, group/NAME or a full user name.
Exit codes: 0 it does not end at cluster-admin, 1 it does, 2 bad usage or unreadable input.

Examples:
  kubevouch reach sa/argocd/argocd-server -f install.yaml --default-namespace argocd
  kubevouch reach node/worker-1 --context production --all
  kubevouch reach node/worker-1 -f cluster.json -o dot | dot -Tsvg > reach.svg`;

export function registerReach(program: Command): void {
  const command = program
    .command("reach")
    .description("show what a stolen node, account or user gets, step by step")
    .argument("<subject>", "such as node/worker-1 or sa/shop/web")
    .option("--all", "show every step with its evidence, and group none")
    .option(
      "--api-audiences <list>",
      "the audiences that the API server accepts, for pods that name one (default: as for serve)",
      commaList,
    )
    .addHelpText("after", HELP);
  addOutputOption(addSourceOptions(command), ...GRAPH_FORMATS).action(showReach);
}

async function showReach(text: string, flags: ReachFlags): Promise<void> {
  const { parseSubject } = await import("../../../analysis/shared/subjects.ts");
  const subject = parseSubject(text);
  const model = await loadAccessModel(flags);
  const [{ reach }, { reachLines, subjectWarning }] = await Promise.all([
    import("../../../analysis/reach/reach.ts"),
    import("./lines.ts"),
  ]);
  const { apiAudiencesOf, DEFAULT_OPTIONS } = await import("../../../server/config/options.ts");
  const answer = reach(model, subject, apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences }));
  const warning = subjectWarning(model, subject);
  if (warning) printNote(`warning: ${warning}`);
  if (flags.output === "json") printJson(answer);
  else if (GRAPH_FORMATS.includes(flags.output)) await drawReach(model, answer, flags);
  else printLines(reachLines(model, answer, flags.all ?? false));
  exitWith(!answer.clusterAdmin);
}

async function drawReach(model: AccessModel, answer: Reach, { all, output }: ReachFlags): Promise<void> {
  const [{ reachGraph }, { condense, REACH_LIMITS }, { printGraph }] = await Promise.all([
    import("../../../analysis/graph/reach-graph.ts"),
    import("../../../analysis/graph/condense.ts"),
    import("../../shared/graph-output.ts"),
  ]);
  const whole = reachGraph(model, answer);
  printGraph(all ? whole : condense(whole, REACH_LIMITS), output);
}
