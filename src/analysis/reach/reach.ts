// What a stolen identity gets: a breadth-first search in which the thief keeps all that it has gained.
import { EVERYTHING } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../access-model.ts";
import type { Holder } from "../subjects.ts";
import { Loot } from "./loot.ts";
import { identity, type Move, type Position } from "./move.ts";
import { bindRoles, coversEverything } from "./moves/bind.ts";
import { obtainCertificates } from "./moves/certificates.ts";
import { escalateRoles } from "./moves/escalate.ts";
import { impersonate } from "./moves/impersonation.ts";
import { runPods } from "./moves/new-pods.ts";
import { useNodes } from "./moves/nodes.ts";
import { enterPods } from "./moves/running-pods.ts";
import { readSecrets, requestTokens, useTokenSecrets, writeTokenSecrets } from "./moves/secrets.ts";
import { Powers } from "./powers.ts";
import type { Gain, Reach, Step } from "./steps.ts";
import { Targets } from "./targets.ts";
import { answerOf } from "./trail.ts";

/** Of two ways to the same gain at the same depth, the earlier one here is shown. */
const IN_NAMESPACE = [
  readSecrets,
  requestTokens,
  useTokenSecrets,
  runPods,
  enterPods,
  writeTokenSecrets,
  bindRoles,
  escalateRoles,
];
const IN_CLUSTER = [useNodes, obtainCertificates, impersonate];

/** `apiAudiences` are those that the API server accepts. A token that asks for no audience always gets them. */
export function reach(model: AccessModel, subject: Holder, apiAudiences: readonly string[] = []): Reach {
  const targets = new Targets(model, apiAudiences);
  const position = { targets, powers: new Powers(targets), loot: new Loot() };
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
    const ends = steps.slice(known).filter(({ gain }) => isClusterAdmin(model, gain));
    if (ends.length > 0 || steps.length === known) return answerOf(subject, steps, auxiliary, ends);
  }
}

function* movesFrom(position: Position): Iterable<Move> {
  for (const moves of IN_NAMESPACE) {
    for (const namespace of ["", ...position.targets.namespaces]) yield* moves(position, namespace);
  }
  for (const moves of IN_CLUSTER) yield* moves(position);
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
