// What does a stolen identity get? A breadth-first search in which the attacker keeps all that it has gained.
//
// Each round lists the moves that are possible from the `SearchState`, records those that gain something new as steps,
// and adds their gains to the state. The search ends at cluster-admin, or when a round gains nothing.
//
// - steps.ts has the answer's types, which are also its JSON, and text.ts puts them into words.
// - cluster-index.ts and pods.ts index what the cluster holds, which is the same for every search.
// - gains.ts and held-permissions.ts track what one search has gained, and what it may therefore do.
// - moves/ has a file for each family of privilege escalation. move.ts has what they share.
//
// To add a kind of step, name it in `StepKind` and `STEP_LABELS`, write its generator in moves/, and list that in
// all-moves.ts.

import { EVERYTHING } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { coversEverything } from "../shared/paths.ts";
import type { Subject } from "../shared/subjects.ts";
import { movesFrom } from "./all-moves.ts";
import { ClusterIndex } from "./cluster-index.ts";
import { Gains } from "./gains.ts";
import { HeldPermissions } from "./held-permissions.ts";
import { identityGain, type Move, type SearchState } from "./move.ts";
import type { ClosedWay, Gain, Reach, Step } from "./steps.ts";

/** `apiAudiences` are those that the API server accepts. A token that asks for no audience always gets them. */
export function reach(model: AccessModel, subject: Subject, apiAudiences: readonly string[] = []): Reach {
  return searchReach(new ClusterIndex(model, apiAudiences), subject);
}

/** Ways to end a search early, for callers that run many. */
interface SearchOptions {
  /** Says whether a gain is already known to lead to cluster-admin. The search ends there. */
  readonly leadsToAdmin?: (gain: Gain) => boolean;
  readonly maxDepth?: number;
}

/** Like `reach`, but over an index that many searches of one cluster share. */
export function searchReach(
  cluster: ClusterIndex,
  subject: Subject,
  { leadsToAdmin, maxDepth }: SearchOptions = {},
): Reach {
  const { model } = cluster;
  const state: SearchState = { closed: [], cluster, permissions: new HeldPermissions(cluster), gains: new Gains() };
  const start = identityGain(subject);
  if (isClusterAdmin(model, start)) return { subject, clusterAdmin: true, path: [], steps: [], closed: [] };
  state.gains.add(start, 0);
  state.permissions.addIdentity(start);
  const steps: Step[] = [];
  const auxiliary = new Set<Step>();
  for (let depth = 1; ; depth++) {
    const earlierSteps = steps.length;
    for (const move of [...movesFrom(state)]) {
      if (state.gains.stepOf(move.gain) !== undefined) continue;
      const step = buildStep(move, steps.length + 1, depth);
      steps.push(step);
      if (move.auxiliary) auxiliary.add(step);
      applyStep(state, step);
    }
    const fresh = steps.slice(earlierSteps);
    const admins = fresh.filter(({ gain }) => isClusterAdmin(model, gain));
    const ends = admins.length > 0 ? admins : fresh.filter(({ gain }) => leadsToAdmin?.(gain));
    if (ends.length > 0 || steps.length === earlierSteps || depth === maxDepth)
      return { ...buildAnswer(subject, steps, auxiliary, ends), closed: distinct(state.closed) };
  }
}

/** Records a move as a step, with the earlier steps that it builds on. */
function buildStep({ kind, needs, through, uses, gain, assumes }: Move, id: number, depth: number): Step {
  const earlier = needs.flatMap(({ since, evidence }) => [since, evidence.by === "step" ? evidence.step : undefined]);
  const after = [...new Set([uses, ...earlier])].filter((step) => step !== undefined).sort((a, b) => a - b);
  return { id, depth, kind, after, through, needs, gain, ...(assumes && { assumes }) };
}

/** Adds a step's gain to the state, so that the next round can use it. */
function applyStep({ cluster, permissions, gains }: SearchState, { id, gain }: Step): void {
  gains.add(gain, id);
  if (gain.kind === "identity") permissions.addIdentity({ ...gain, since: id });
  if (gain.kind !== "rights") return;
  const rules = gain.role ? (cluster.model.rbac.effectiveRules(gain.role)?.rules ?? []) : EVERYTHING;
  permissions.addRules(gain.namespace, { rules, role: gain.role, step: id });
}

function isClusterAdmin(model: AccessModel, gain: Gain): boolean {
  if (gain.kind !== "identity") return gain.kind === "rights" && gain.namespace === "" && !gain.role;
  return gain.user.groups.includes(MASTERS) || coversEverything(model.rbac.rulesFor(gain.user, "").rules);
}

/**
 * Picks the shortest path, drops the auxiliary steps that nothing builds on, and numbers the rest anew. `ends` are the
 * steps that give cluster-admin.
 */
function buildAnswer(
  subject: Subject,
  all: readonly Step[],
  auxiliary: ReadonlySet<Step>,
  ends: readonly Step[],
): Omit<Reach, "closed"> {
  const paths = ends.map((end) => withPrerequisites(all, [end]));
  const path = paths.reduce((best, each) => (each.length < best.length ? each : best), paths[0] ?? []);
  const kept = withPrerequisites(all, [...path, ...all.filter((step) => !auxiliary.has(step))]);
  const ids = new Map(kept.map(({ id }, index) => [id, index + 1]));
  const idOf = (old: number): number => ids.get(old) ?? old;
  const steps = kept.map((step) => renumberStep(step, idOf));
  return { subject, clusterAdmin: ends.length > 0, path: path.map(({ id }) => idOf(id)), steps };
}

function distinct(ways: readonly ClosedWay[]): ClosedWay[] {
  return [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
}

/** These steps and all that they build on, in order. */
function withPrerequisites(all: readonly Step[], last: readonly Step[]): Step[] {
  const found = new Set(last);
  for (const { after } of found) for (const id of after) found.add(all[id - 1] as Step);
  return [...found].sort((a, b) => a.id - b.id);
}

function renumberStep(step: Step, idOf: (old: number) => number): Step {
  const needs = step.needs.map((need) => ({
    ...need,
    since: need.since && idOf(need.since),
    evidence: need.evidence.by === "step" ? { ...need.evidence, step: idOf(need.evidence.step) } : need.evidence,
  }));
  return { ...step, id: idOf(step.id), after: step.after.map(idOf), needs };
}
