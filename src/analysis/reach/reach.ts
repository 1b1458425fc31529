// What a stolen identity gets: a breadth-first search in which the thief keeps all that it has gained.
import { EVERYTHING } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import type { Subject } from "../shared/subjects.ts";
import { Gains } from "./gains.ts";
import { HeldPermissions } from "./held-permissions.ts";
import { identity, type Move, type Position } from "./move.ts";
import { coversEverything } from "./moves/bind.ts";
import type { Gain, Reach, Step } from "./steps.ts";
import { movesFrom } from "./tactics.ts";
import { Targets } from "./targets.ts";
import { answerOf } from "./trail.ts";

/** `apiAudiences` are those that the API server accepts. A token that asks for no audience always gets them. */
export function reach(model: AccessModel, subject: Subject, apiAudiences: readonly string[] = []): Reach {
  return reachAmong(new Targets(model, apiAudiences), subject);
}

interface Shortcuts {
  /** Knows of a gain that it gives cluster-admin. The search ends there. */
  readonly leadsOn?: (gain: Gain) => boolean;
  readonly mostDepth?: number;
}

/** For many searches in one cluster. */
export function reachAmong(targets: Targets, subject: Subject, { leadsOn, mostDepth }: Shortcuts = {}): Reach {
  const { model } = targets;
  const position = { targets, powers: new HeldPermissions(targets), loot: new Gains() };
  const start = identity(subject);
  if (isClusterAdmin(model, start)) return { subject, clusterAdmin: true, path: [], steps: [] };
  position.loot.add(start, 0);
  position.powers.addActor(start);
  const steps: Step[] = [];
  const auxiliary = new Set<Step>();
  for (let depth = 1; ; depth++) {
    const known = steps.length;
    for (const move of [...movesFrom(position)]) {
      if (position.loot.stepOf(move.gain) !== undefined) continue;
      const step = stepOf(move, steps.length + 1, depth);
      steps.push(step);
      if (move.auxiliary) auxiliary.add(step);
      take(position, step);
    }
    const fresh = steps.slice(known);
    const admins = fresh.filter(({ gain }) => isClusterAdmin(model, gain));
    const ends = admins.length > 0 ? admins : fresh.filter(({ gain }) => leadsOn?.(gain));
    if (ends.length > 0 || steps.length === known || depth === mostDepth)
      return answerOf(subject, steps, auxiliary, ends);
  }
}

function stepOf({ kind, needs, through, uses, gain }: Move, id: number, depth: number): Step {
  const earlier = needs.flatMap(({ since, evidence }) => [since, evidence.by === "step" ? evidence.step : undefined]);
  const after = [...new Set([uses, ...earlier])].filter((step) => step !== undefined).sort((a, b) => a - b);
  return { id, depth, kind, after, through, needs, gain };
}

function take({ targets, powers, loot }: Position, { id, gain }: Step): void {
  loot.add(gain, id);
  if (gain.kind === "identity") powers.addActor({ ...gain, since: id });
  if (gain.kind !== "rights") return;
  const rules = gain.role ? (targets.model.rbac.effectiveRules(gain.role)?.rules ?? []) : EVERYTHING;
  powers.addRules(gain.namespace, { rules, role: gain.role, step: id });
}

function isClusterAdmin(model: AccessModel, gain: Gain): boolean {
  if (gain.kind !== "identity") return gain.kind === "rights" && gain.namespace === "" && !gain.role;
  return gain.user.groups.includes(MASTERS) || coversEverything(model.rbac.rulesFor(gain.user, "").rules);
}
