// The answer of `reach` for a terminal: the way to cluster-admin in full, and the rest grouped.

import type { ReachAnswer } from "../../../analysis/reach/reach.ts";
import type { Step } from "../../../analysis/reach/steps.ts";
import { gainText, proofText, STEP_LABELS, startText } from "../../../analysis/reach/text.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { objectText } from "../../../analysis/shared/rule-text.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import { grouped } from "../../../base/collections.ts";
import { counted, firstFew } from "../../../base/phrases.ts";
import { indented, needLines, proofLine } from "../../questions/evidence-lines.ts";
import type { Line, Span } from "../../shared/report.ts";
import { caveatLines } from "./caveat-lines.ts";

const MAX_GAINS_SHOWN = 5;
const MAX_GROUPS_SHOWN = 15;

interface LineOptions {
  readonly all: boolean;
  /** Blind spots forbid an all-clear. */
  readonly isInDoubt: boolean;
}

export function reachLines(model: AccessModel, answer: ReachAnswer, { all, isInDoubt }: LineOptions): Line[] {
  const onPath = new Set(answer.path);
  const path = answer.steps.filter(({ id }) => onPath.has(id));
  const rest = answer.steps.filter(({ id }) => !onPath.has(id));
  // With --all the steps keep their ids, since any may be referred to.
  const numberOf = (id: number): number => (all ? id : answer.path.indexOf(id) + 1);
  const inFull = (step: Step): Line[] => stepLines(model, step, numberOf);
  const heading: Line[] =
    path.length > 0 && rest.length > 0 ? ["", { text: "On the way it also gets", style: "strong" }] : [];
  return [
    verdict(answer, isInDoubt),
    ...path.flatMap(inFull),
    ...heading,
    ...(all ? rest.flatMap(inFull) : summary(rest)),
    ...caveatLines(model, answer, all),
    ...(all ? [] : hint(rest, answer)),
  ];
}

function verdict(answer: ReachAnswer, isInDoubt: boolean): Line {
  const { clusterAdmin, path, steps, notFollowed } = answer;
  const who = startText(answer);
  if (clusterAdmin) {
    const how =
      path.length === 0 ? "is cluster-admin already" : `becomes cluster-admin in ${counted(path.length, "step")}`;
    return { text: `${who} ${how}`, style: "bad" };
  }
  if (isInDoubt) {
    const found = steps.length + notFollowed.length === 0 ? "nothing." : "this much:";
    const doubt: Span = { text: `Cannot tell whether ${who} reaches cluster-admin.`, style: "caution" };
    return [doubt, ` What was understood gives it ${found}`];
  }
  const text = `${who} does not reach cluster-admin.`;
  if (notFollowed.length > 0)
    return [{ text, style: "caution" }, ` Not all that it can do was followed.${steps.length > 0 ? " It gets:" : ""}`];
  const gets = steps.length === 0 ? "It gets no Secret, identity or further right." : "It gets:";
  return [{ text, style: "good" }, ` ${gets}`];
}

function stepLines(model: AccessModel, step: Step, numberOf: (id: number) => number): Line[] {
  const after = step.after.length > 0 ? [faint(`  (after ${step.after.map(numberOf).join(", ")})`)] : [];
  const title: Line = [
    `${numberOf(step.id)}. ${STEP_LABELS[step.kind]} → `,
    { text: gainText(step.gain), style: "strong" },
    ...after,
  ];
  const through = step.through ? [`through ${objectText(step.through)}`] : [];
  return ["", title, ...indented([...through, ...needLines(model, step, numberOf), proofLine(step)], 3)];
}

function summary(steps: readonly Step[]): Line[] {
  const groups = groupSteps(steps);
  // Root on a node is never among what is left out.
  const isShown = ([first]: Step[], index: number): boolean => index < MAX_GROUPS_SHOWN || first?.gain.kind === "node";
  const hidden = groups.filter((group, index) => !isShown(group, index)).flat().length;
  const more = hidden > 0 ? ["", faint(`${counted(hidden, "further step")} not shown.`)] : [];
  return [...groups.filter(isShown).flatMap(groupLines), ...more];
}

/** Steps that differ in who takes them, or in what they assume, share a group only where there would be too many. */
function groupSteps(steps: readonly Step[]): Step[][] {
  const coarse = ({ depth, kind, assumes }: Step): string => `${depth} ${kind} ${assumes === undefined}`;
  const groups = grouped(steps, (step) => `${coarse(step)} ${actorsOf([step])} ${step.assumes}`);
  return [...(groups.size > MAX_GROUPS_SHOWN ? grouped(steps, coarse) : groups).values()];
}

function actorsOf(steps: readonly Step[]): string[] {
  return [...new Set(steps.flatMap(({ needs }) => needs.map((need) => subjectText(need.as))))];
}

function hint(summarized: readonly Step[], { notFollowed }: ReachAnswer): Line[] {
  const hasMore = summarized.length > 0 || notFollowed.some(({ rights }) => rights.length > 0);
  return hasMore ? ["", faint("--all shows every step and right with its evidence.")] : [];
}

function groupLines(group: readonly Step[]): Line[] {
  const [first] = group as [Step];
  const gains = group
    .slice(0, MAX_GAINS_SHOWN)
    .map(({ gain, through }): Line => [`→ ${gainText(gain)}`, faint(through ? `  (${objectText(through)})` : "")]);
  const more = group.length > MAX_GAINS_SHOWN ? [faint(`and ${group.length - MAX_GAINS_SHOWN} more`)] : [];
  const when = first.depth === 1 ? "At once" : `After ${counted(first.depth - 1, "step")}`;
  const actors = actorsOf(group);
  const title = `${when}: ${STEP_LABELS[first.kind]}${actors.length > 0 ? `, as ${firstFew(actors, 2, " and ")}` : ""}`;
  if (!first.assumes) return ["", [title, faint(`  (${proofText(first)})`)], ...indented([...gains, ...more], 3)];
  const assuming = [...grouped(group.slice(0, MAX_GAINS_SHOWN), proofText).values()];
  return ["", title, ...indented([...gains, ...more, ...assuming.map(([step]) => proofLine(step as Step))], 3)];
}

function faint(text: string): Span {
  return { text, style: "faint" };
}
