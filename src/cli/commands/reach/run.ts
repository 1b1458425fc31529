// Answers `kubevouch reach`. Beside a blind spot it gives no all-clear, unless the user accepts that.
import { condense, REACH_LIMITS } from "../../../analysis/graph/condense.ts";
import { reachGraph } from "../../../analysis/graph/reach-graph.ts";
import { unjudgedPolicies } from "../../../analysis/reach/policies/unjudged.ts";
import type { ReachAnswer } from "../../../analysis/reach/reach.ts";
import type { NotFollowed } from "../../../analysis/reach/rights/index.ts";
import type { Step } from "../../../analysis/reach/steps.ts";
import { startText } from "../../../analysis/reach/text.ts";
import { renumberStep } from "../../../analysis/reach/ways.ts";
import { distinct, grouped } from "../../../base/collections.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import { readAccessRules } from "../../questions/access-rules.ts";
import { inRoots, printRoots, type RootAnswer } from "../../questions/each-root.ts";
import { loadModels, type SourceFlags } from "../../questions/source-flags.ts";
import { exitUndecided, exitWith, type Line, printNote } from "../../shared/report.ts";
import { reachLines } from "./lines.ts";
import { parseStart, searchEachRoot } from "./start.ts";

interface ReachFlags extends SourceFlags {
  readonly all?: boolean;
  readonly asGroup?: readonly string[];
  readonly rules?: string;
  readonly apiAudiences?: readonly string[];
  readonly acceptBlindSpots?: boolean;
  readonly output: string;
}

interface PrintedAnswer extends ReachAnswer {
  readonly unjudgedPolicies: readonly string[];
}

export async function showReach(text: string, flags: ReachFlags): Promise<void> {
  const { all = false, acceptBlindSpots, output } = flags;
  const start = parseStart(text, flags.asGroup);
  const apiAudiences = apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences });
  const controllers = flags.rules === undefined ? [] : (await readAccessRules(flags.rules)).controllers;
  const roots = searchEachRoot(await loadModels(flags), start, { apiAudiences, controllers }).map(
    ({ model, answer }): RootAnswer<PrintedAnswer> => ({
      model,
      answer: { ...answer, unjudgedPolicies: unjudgedPolicies(model) },
    }),
  );
  const isInDoubt = ({ model }: RootAnswer<ReachAnswer>): boolean =>
    !acceptBlindSpots && model.inventory.blindSpots.length > 0;
  const { clusterAdmin } = printRoots(roots, output, {
    lines: (root) => reachLines(root.model, root.answer, { all, isInDoubt: isInDoubt(root) }),
    summary: (union) => [summaryLine(union, roots, roots.some(isInDoubt))],
    union: unite,
    graph: ({ model, answer }) => (all ? reachGraph(model, answer) : condense(reachGraph(model, answer), REACH_LIMITS)),
  });
  if (clusterAdmin || !roots.some(isInDoubt)) return exitWith(!clusterAdmin);
  printNote("kubevouch: there is no all-clear beside blind spots; mend them, or give --accept-blind-spots");
  exitUndecided();
}

function summaryLine(union: ReachAnswer, roots: readonly RootAnswer<ReachAnswer>[], isInDoubt: boolean): Line {
  const [who, where] = [startText(union), inRoots(roots, (answer) => answer.clusterAdmin)];
  if (union.clusterAdmin) return { text: `${who} is or becomes cluster-admin ${where}`, style: "bad" };
  if (isInDoubt) return { text: `Cannot tell whether ${who} reaches cluster-admin ${where}.`, style: "caution" };
  const text = `${who} does not reach cluster-admin ${where}.`;
  return union.notFollowed.length > 0
    ? [{ text, style: "caution" }, " Not all that it can do was followed."]
    : { text, style: "good" };
}

/** The root with the shortest way to cluster-admin keeps its ids, and the steps of the others follow with new ones. */
function unite(answers: readonly PrintedAnswer[]): PrintedAnswer {
  const ranked = distinct(answers).sort(
    (a, b) => Number(b.clusterAdmin) - Number(a.clusterAdmin) || a.path.length - b.path.length,
  );
  const steps: Step[] = [];
  for (const answer of ranked) {
    const offset = steps.at(-1)?.id ?? 0;
    for (const step of answer.steps) steps.push(renumberStep(step, (id) => id + offset));
  }
  return {
    ...(ranked[0] as PrintedAnswer),
    steps,
    closed: distinct(answers.flatMap(({ closed }) => closed)),
    notFollowed: uniteNotFollowed(answers.flatMap(({ notFollowed }) => notFollowed)),
    unjudgedPolicies: distinct(answers.flatMap((answer) => answer.unjudgedPolicies)),
  };
}

function uniteNotFollowed(risks: readonly NotFollowed[]): NotFollowed[] {
  return Array.from(grouped(risks, ({ kind }) => kind).values(), (alike) => ({
    ...(alike[0] as NotFollowed),
    rights: distinct(alike.flatMap(({ rights }) => rights)),
    objects: distinct(alike.flatMap(({ objects }) => objects)),
  }));
}
