// The breadth-first search behind `reach` and `check`, in which the attacker keeps all that it has gained.
//
// Each round lists the moves that are possible from the `SearchState`, records those that gain something new as steps,
// and adds their gains to the state. The search ends at its goal, or when a round gains nothing.

import type { Grant } from "../../authz/rbac/grants.ts";
import { firstOf, memoized } from "../../base/collections.ts";
import { EVERYTHING, type PolicyRule } from "../../model/types/rbac.ts";
import { MASTERS } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { coversEverything } from "../shared/paths.ts";
import type { Subject } from "../shared/subjects.ts";
import { movesFrom } from "./all-moves.ts";
import type { ClusterIndex } from "./cluster-index.ts";
import { Gains } from "./gains.ts";
import { HeldPermissions } from "./held-permissions.ts";
import { identityGain, type Move, type SearchState } from "./move.ts";
import { startAsSubject } from "./moves/own-pods.ts";
import type { Gain, IdentityGain, RightsGain, Step } from "./steps.ts";

export interface SearchStart {
  /** The subjects that the attacker is. Together, several get all that each would get alone, and no later. */
  readonly identities?: readonly IdentityGain[];
  /** The moves that the starting point allows, besides those of the identities. */
  readonly moves?: (state: SearchState) => Iterable<Move>;
}

/** The start of somebody who is all these subjects. `groups` are held besides those that logging in implies. */
export function startAs(subjects: readonly Subject[], groups: readonly string[] = []): SearchStart {
  const identities = subjects.map((subject) => {
    const { user, ...gain } = identityGain(subject);
    return { ...gain, user: { ...user, groups: [...new Set([...groups, ...user.groups])] } };
  });
  function* moves(state: SearchState): Iterable<Move> {
    for (const subject of subjects) yield* startAsSubject(state, subject);
  }
  return { identities, moves };
}

export interface SearchOptions {
  readonly isGoal: (gain: Gain) => boolean;
  /** Leaves out the steps that rest on an assumption. */
  readonly provedOnly?: boolean;
}

export class Search {
  readonly state: SearchState;
  readonly steps: Step[] = [];
  /** The steps that are worth showing only if another builds on them. */
  readonly auxiliary = new Set<Step>();
  /** The steps of the last round that reach the goal. */
  readonly ends: Step[] = [];
  /** How many rounds are complete. */
  depth = 0;
  /** Whether a round reached the goal or gained nothing. */
  finished = false;
  /** Whether some move led to a starting identity that is a goal. */
  regainedGoal = false;
  readonly #start: SearchStart;
  readonly #options: SearchOptions;

  constructor(cluster: ClusterIndex, start: SearchStart, options: SearchOptions) {
    this.state = { closed: [], cluster, permissions: new HeldPermissions(cluster), gains: new Gains() };
    this.#start = start;
    this.#options = options;
    for (const identity of start.identities ?? []) {
      this.state.gains.add(identity, 0);
      this.state.permissions.addIdentity(identity);
    }
  }

  run(maxDepth = Infinity): this {
    while (!this.finished && this.depth < maxDepth) this.advance();
    return this;
  }

  /** Plays one round. If that has more than `maxMoves` new moves, it plays none of them and returns false. */
  advance(maxMoves = Infinity): boolean {
    const [proved, assumed] = [new MoveList(), new MoveList()];
    for (const move of this.#newMoves()) {
      (move.assumes ? assumed : proved).add(move);
      if (proved.moves.length + assumed.moves.length > maxMoves) return false;
    }
    // The proved moves come first, so that they are the ones shown for a gain that has both kinds.
    const moves = proved.moves.concat(assumed.moves);
    this.#play(moves);
    this.finished = moves.length === 0 || this.ends.length > 0;
    return true;
  }

  /** Plays only the first move of the round whose gain is wanted. The search is not complete from then on. */
  advanceTo(isWanted: (gain: Gain) => boolean): void {
    const move = firstOf(this.#newMoves(), (each) => (isWanted(each.gain) ? each : undefined));
    if (move) this.#play([move]);
  }

  #play(moves: readonly Move[]): void {
    this.depth++;
    for (const move of moves) {
      if (this.state.gains.stepOf(move.gain) !== undefined) continue;
      const step = buildStep(move, this.steps.length + 1, this.depth);
      this.steps.push(step);
      if (move.auxiliary) this.auxiliary.add(step);
      if (this.#options.isGoal(step.gain)) this.ends.push(step);
      applyStep(this.state, step);
    }
  }

  *#newMoves(): Iterable<Move> {
    const { state } = this;
    const { isGoal, provedOnly } = this.#options;
    const refusedBefore = state.closed.length;
    for (const moves of [this.#start.moves?.(state) ?? [], movesFrom(state)]) {
      for (const move of moves) {
        if (provedOnly && move.assumes) continue;
        const held = state.gains.stepOf(move.gain);
        if (held === undefined) yield move;
        else if (held === 0 && isGoal(move.gain)) this.regainedGoal = true;
      }
    }
    // What is still closed has been refused again.
    state.closed.splice(0, refusedBefore);
  }
}

/** Keeps the first move to each gain. */
class MoveList {
  readonly moves: Move[] = [];
  #gains: Gains | undefined;

  add(move: Move): void {
    this.#gains ??= new Gains();
    if (this.#gains.stepOf(move.gain) === undefined) this.#gains.add(move.gain, this.moves.push(move));
  }
}

/** Records a move as a step, with the earlier steps that it builds on. */
function buildStep({ kind, needs, through, uses, gain, assumes }: Move, id: number, depth: number): Step {
  const earlier = new Set([uses]);
  for (const { since, evidence } of needs) earlier.add(since).add(evidence.by === "step" ? evidence.step : undefined);
  // The id 0 is the start, which is no step.
  const after = [...earlier].filter((step): step is number => Boolean(step)).sort((a, b) => a - b);
  return { id, depth, kind, after, through, needs, gain, ...(assumes && { assumes }) };
}

/** Adds a step's gain to the state, so that the next round can use it. */
function applyStep({ cluster, permissions, gains }: SearchState, { id, gain }: Step): void {
  gains.add(gain, id);
  if (gain.kind === "identity") permissions.addIdentity({ ...gain, since: id });
  if (gain.kind === "rights")
    permissions.addRules(gain.namespace, { rules: rulesOf(cluster.model, gain), role: gain.role, step: id });
}

export function rulesOf(model: AccessModel, { role }: RightsGain): readonly PolicyRule[] {
  return role ? (model.rbac.effectiveRules(role)?.rules ?? []) : EVERYTHING;
}

export function isClusterAdmin(model: AccessModel, gain: Gain): boolean {
  if (gain.kind !== "identity") return gain.kind === "rights" && gain.namespace === "" && !gain.role;
  const givesAll = ({ role }: Grant): true | undefined => {
    const rules = model.rbac.effectiveRules(role)?.rules;
    return (rules && isAdminRole(rules)) || undefined;
  };
  return gain.user.groups.includes(MASTERS) || model.rbac.findGrant(gain.user, "", givesAll) === true;
}

const isAdminRole = memoized(coversEverything);
