// From all the steps that the search took to those that the answer shows.
import type { Subject } from "../shared/subjects.ts";
import type { Reach, Step } from "./steps.ts";

/** `ends` are the steps that give cluster-admin. */
export function answerOf(
  subject: Subject,
  all: readonly Step[],
  auxiliary: ReadonlySet<Step>,
  ends: readonly Step[],
): Reach {
  const paths = ends.map((end) => withEarlier(all, [end]));
  const path = paths.reduce((best, each) => (each.length < best.length ? each : best), paths[0] ?? []);
  const kept = withEarlier(all, [...path, ...all.filter((step) => !auxiliary.has(step))]);
  const ids = new Map(kept.map(({ id }, index) => [id, index + 1]));
  const idOf = (old: number): number => ids.get(old) ?? old;
  const steps = kept.map((step) => renumbered(step, idOf));
  return { subject, clusterAdmin: ends.length > 0, path: path.map(({ id }) => idOf(id)), steps };
}

/** These steps and all that they build on, in order. */
function withEarlier(all: readonly Step[], last: readonly Step[]): Step[] {
  const found = new Set(last);
  for (const { after } of found) for (const id of after) found.add(all[id - 1] as Step);
  return [...found].sort((a, b) => a.id - b.id);
}

function renumbered(step: Step, idOf: (old: number) => number): Step {
  const needs = step.needs.map((need) => ({
    ...need,
    since: need.since && idOf(need.since),
    evidence: need.evidence.by === "step" ? { ...need.evidence, step: idOf(need.evidence.step) } : need.evidence,
  }));
  return { ...step, id: idOf(step.id), after: step.after.map(idOf), needs };
}
