// Answers `kubevouch reach`. Beside a blind spot it gives no all-clear, unless the user accepts that.
import { condense, REACH_LIMITS } from "../../../analysis/graph/condense.ts";
import { reachGraph } from "../../../analysis/graph/reach-graph.ts";
import { reach } from "../../../analysis/reach/reach.ts";
import type { Reach, Step } from "../../../analysis/reach/steps.ts";
import { parseSubject, subjectText } from "../../../analysis/shared/subjects.ts";
import { apiAudiencesOf, DEFAULT_OPTIONS } from "../../../server/config/options.ts";
import {
  askEachRoot,
  distinct,
  inRoots,
  printRoots,
  printRootWarnings,
  type RootAnswer,
} from "../../shared/each-root.ts";
import { exitUndecided, exitWith, type Line, printNote } from "../../shared/report.ts";
import { loadModels, type SourceFlags } from "../../shared/source-flags.ts";
import { reachLines, subjectWarning } from "./lines.ts";

interface ReachFlags extends SourceFlags {
  readonly all?: boolean;
  readonly apiAudiences?: readonly string[];
  readonly acceptBlindSpots?: boolean;
  readonly output: string;
}

export async function showReach(text: string, flags: ReachFlags): Promise<void> {
  const { all = false, acceptBlindSpots, output } = flags;
  const subject = parseSubject(text);
  const apiAudiences = apiAudiencesOf({ ...DEFAULT_OPTIONS, apiAudiences: flags.apiAudiences });
  const roots = askEachRoot(await loadModels(flags), (model) => reach(model, { subject }, { apiAudiences }));
  const isInDoubt = ({ model }: RootAnswer<Reach>): boolean =>
    !acceptBlindSpots && model.inventory.blindSpots.length > 0;
  printRootWarnings(roots, ({ model }) => [subjectWarning(model, subject) ?? []].flat());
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

function summaryLine({ subject, clusterAdmin }: Reach, roots: readonly RootAnswer<Reach>[], isInDoubt: boolean): Line {
  const [who, where] = [subjectText(subject), inRoots(roots, (answer) => answer.clusterAdmin)];
  if (clusterAdmin) return { text: `${who} is or becomes cluster-admin ${where}`, style: "bad" };
  if (isInDoubt) return { text: `Cannot tell whether ${who} reaches cluster-admin ${where}.`, style: "caution" };
  return { text: `${who} does not reach cluster-admin ${where}.`, style: "good" };
}

/** The root with the shortest way to cluster-admin keeps its ids, and the steps of the others follow with new ones. */
function unite(answers: readonly Reach[]): Reach {
  const ranked = distinct(answers).sort(
    (a, b) => Number(b.clusterAdmin) - Number(a.clusterAdmin) || a.path.length - b.path.length,
  );
  const steps: Step[] = [];
  for (const answer of ranked) {
    const offset = steps.at(-1)?.id ?? 0;
    for (const step of answer.steps) steps.push(renumbered(step, offset));
  }
  return { ...(ranked[0] as Reach), steps };
}

function renumbered(step: Step, offset: number): Step {
  const needs = step.needs.map(({ since, evidence, ...need }) => ({
    ...need,
    ...(since !== undefined && { since: since + offset }),
    evidence: evidence.by === "step" ? { ...evidence, step: evidence.step + offset } : evidence,
  }));
  return { ...step, id: step.id + offset, after: step.after.map((id) => id + offset), needs };
}
