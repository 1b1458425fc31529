// A way is a step with all the steps that it builds on. These pick ways out of a search, and number their steps anew.
import type { Step } from "./steps.ts";

/** The way to one of the `ends` that has the fewest assumptions, and then the fewest steps. */
export function bestWay(steps: readonly Step[], ends: readonly Step[]): Step[] | undefined {
  let best: Step[] | undefined;
  for (const end of ends) {
    const way = withPrerequisites(steps, [end]);
    if (!best || (assumptionsIn(way) - assumptionsIn(best) || way.length - best.length) < 0) best = way;
  }
  return best;
}

/** The `last` steps and all that they build on, in order. */
export function withPrerequisites(all: readonly Step[], last: readonly Step[]): Step[] {
  const found = new Set(last);
  for (const { after } of found) for (const id of after) found.add(all[id - 1] as Step);
  return [...found].sort((a, b) => a.id - b.id);
}

/** How many of the steps rest on an assumption. A way with none is proved. */
export function assumptionsIn(steps: readonly Step[]): number {
  return steps.filter(({ assumes }) => assumes).length;
}

/** Numbers the steps from 1. They must include all that they build on. */
export function renumbered(steps: readonly Step[]): Step[] {
  const ids = new Map(steps.map(({ id }, index) => [id, index + 1]));
  return steps.map((step) => renumberStep(step, (old) => ids.get(old) ?? old));
}

export function renumberStep(step: Step, idOf: (old: number) => number): Step {
  const needs = step.needs.map((need) => ({
    ...need,
    since: need.since && idOf(need.since),
    evidence: need.evidence.by === "step" ? { ...need.evidence, step: idOf(need.evidence.step) } : need.evidence,
  }));
  return { ...step, id: idOf(step.id), after: step.after.map(idOf), needs };
}
