// Finds a shortest way to a goal for each of thousands of subjects, without a search of the whole cluster for each.
//
// 1. Subjects that differ only in name share one search.
// 2. That search is a probe, which stops when it grows large. Most probes end before that, and answer for every goal.
// 3. One of the large ones is searched to the end. The gains on its way become waypoints, each with a way of its own.
// 4. The other large ones are joined to a waypoint that their probe met. More gains never give fewer moves, so one
//    search from all of them at once proves that none has a shorter way, or that those without a waypoint have none.
// 5. Where that proof fails, the group is halved.

import { grouped } from "../../base/collections.ts";
import type { ClusterIndex } from "../reach/cluster-index.ts";
import { gainKey } from "../reach/gains.ts";
import { identityGain, type Move } from "../reach/move.ts";
import { hasFoothold } from "../reach/moves/own-pods.ts";
import { isClusterAdmin, Search, startAs } from "../reach/search.ts";
import type { ClosedWay, Gain, Need, Step } from "../reach/steps.ts";
import { assumptionsIn, bestWay, renumbered, renumberStep } from "../reach/ways.ts";
import { roleOf } from "../shared/access-model.ts";
import { type Subject, subjectText, userOf } from "../shared/subjects.ts";

/** A probe gives up at a round with more new moves than this. A full node has about half as many. */
const MAX_PROBE_MOVES = 250;

type IsGoal = (gain: Gain) => boolean;
type Steps = readonly Step[];

/** The complete rounds of a search for cluster-admin. */
export interface Probe {
  readonly subject: Subject;
  readonly steps: Steps;
  readonly depth: number;
  readonly finished: boolean;
  /** Whole only if it is finished. */
  readonly closed: readonly ClosedWay[];
}

export class WayFinder {
  readonly cluster: ClusterIndex;
  readonly #maxProbeMoves: number;
  /** By `likenessKey`. */
  readonly #probes = { all: new Map<string, Probe>(), proved: new Map<string, Probe>() };
  readonly #likenessKey: (subject: Subject) => string;

  constructor(cluster: ClusterIndex, maxProbeMoves = MAX_PROBE_MOVES) {
    this.cluster = cluster;
    this.#maxProbeMoves = maxProbeMoves;
    this.#likenessKey = likenessKeys(cluster);
  }

  /**
   * The way of each subject that has one: a proved way if there is any, and the least deep of those. No subject may
   * have the goal already, and cluster-admin must be a goal.
   */
  find(subjects: readonly Subject[], isGoal: IsGoal): Map<Subject, Steps> {
    const ways = this.#findAmong(subjects, isGoal, false);
    const assumed = [...ways].flatMap(([subject, way]) => (assumptionsIn(way) > 0 ? subject : []));
    return new Map([...ways, ...this.#findAmong(assumed, isGoal, true)]);
  }

  /** The probe of this subject, or of one that is like it. */
  probe(subject: Subject, provedOnly = false): Probe {
    const [probes, key] = [this.#probes[provedOnly ? "proved" : "all"], this.#likenessKey(subject)];
    let probe = probes.get(key);
    if (!probe) {
      const isGoal = (gain: Gain): boolean => isClusterAdmin(this.cluster.model, gain);
      const search = new Search(this.cluster, startAs([subject]), { isGoal, provedOnly });
      while (!search.finished && search.steps.length <= this.#maxProbeMoves && search.advance(this.#maxProbeMoves));
      probe = {
        subject,
        steps: search.steps,
        depth: search.depth,
        finished: search.finished,
        closed: search.state.closed,
      };
      probes.set(key, probe);
    }
    return probe;
  }

  #findAmong(subjects: readonly Subject[], isGoal: IsGoal, provedOnly: boolean): Map<Subject, Steps> {
    const search = new GoalSearch(this.cluster, isGoal, provedOnly);
    const ways = new Map<Subject, Steps>();
    const isNode = ({ kind }: Subject): boolean => kind === "Node";
    // Nodes come last, since their ways lead over the accounts of their pods.
    for (const some of [subjects.filter((subject) => !isNode(subject)), subjects.filter(isNode)]) {
      const alike = grouped(some, (subject) => this.probe(subject, provedOnly));
      search.settle([...alike.keys()]);
      for (const [probe, members] of alike) {
        const way = search.ways.get(probe);
        if (!way) continue;
        for (const subject of members) {
          const own = subject === probe.subject ? way : (this.#reassign(way, subject) ?? search.searchAlone(subject));
          if (!own) continue;
          ways.set(subject, own);
          // A token puts nobody into the account's pods.
          if (subject.kind === "ServiceAccount" && !hasFoothold(this.cluster, subject)) search.learn(subject, own);
        }
      }
    }
    return ways;
  }

  /** The same way for a subject that is alike, with its own bindings as evidence. Undefined if a gain names either. */
  #reassign(way: Steps, subject: Subject): Steps | undefined {
    const text = subjectText(subject);
    // A constrained impersonation has its caller in its gain.
    const isPersonal = (gain: Gain) =>
      gain.kind === "identity" && (gain.constrained || subjectText(gain.holder) === text);
    if (way.some(({ gain }) => isPersonal(gain))) return undefined;
    const user = userOf(subject);
    const reassign = (need: Need): Need => {
      if (need.since !== undefined) return need;
      const verdict =
        need.evidence.by === "step" ? undefined : this.cluster.model.decide({ user, action: need.action });
      return { ...need, as: subject, evidence: verdict?.decision === "allow" ? verdict.because : need.evidence };
    };
    return way.map((step) => ({ ...step, needs: step.needs.map(reassign) }));
  }
}

/** The searches for one goal, which share their waypoints. */
class GoalSearch {
  readonly ways = new Map<Probe, Steps>();
  readonly #cluster: ClusterIndex;
  readonly #options: { isGoal: IsGoal; provedOnly: boolean };
  /** By `gainKey`, the way from that gain alone, whose first step stands for having it. */
  readonly #waypoints = new Map<string, Steps | undefined>();
  /** What the look for a first step gave, and how many waypoints there were then. */
  readonly #firstSteps = new Map<Subject, { way: Steps | undefined; waypoints: number }>();

  constructor(cluster: ClusterIndex, isGoal: IsGoal, provedOnly: boolean) {
    this.#cluster = cluster;
    this.#options = { isGoal, provedOnly };
  }

  settle(probes: readonly Probe[]): void {
    const large = probes.filter((probe) => {
      const way = this.#directWay(probe.steps);
      if (way) this.ways.set(probe, way);
      return !way && !probe.finished;
    });
    this.#settleLarge(large);
  }

  searchAlone(subject: Subject): Steps | undefined {
    return this.#runToEnd(this.#searchFrom([subject]));
  }

  /** Makes a waypoint of a subject whose way needs nothing but its credential. */
  learn(subject: Subject, way: Steps): void {
    const gain = identityGain(subject);
    const onward = way.map((step): Step => {
      const { needs, after, depth, ...rest } = renumberStep(step, (id) => id + 1);
      const usesStart = after.length === 0 || needs.some(({ since }) => since === undefined);
      const held = needs.map((need) => ({ ...need, since: need.since ?? 1 }));
      return { ...rest, depth: depth + 1, after: usesStart ? [1, ...after] : after, needs: held };
    });
    this.#waypoints.set(gainKey(gain), [{ id: 1, depth: 1, after: [], ...having(gain) }, ...onward]);
  }

  #settleLarge([first, ...rest]: readonly Probe[]): void {
    if (!first) return;
    const way = this.searchAlone(first.subject);
    if (way) this.ways.set(first, way);
    if (rest.length === 0) return;
    for (const { gain } of way?.slice(0, -1).reverse() ?? []) this.#addWaypoint(gain);
    const candidates = rest.map((probe) => ({ probe, way: this.#wayOfProbe(probe) }));
    for (const [depth, group] of grouped(candidates, ({ way }) => depthOf(way))) {
      // A probe has already ruled out the depths that it completed.
      const open = group.map(({ probe }) => probe).filter((probe) => probe.depth < depth - 1);
      const unproved = new Set(this.#mayReachWithin(open, depth - 1) ? open : []);
      for (const { probe, way } of group) if (way && !unproved.has(probe)) this.ways.set(probe, way);
      const half = Math.ceil(open.length / 2);
      if (unproved.size > 0) for (const part of [open.slice(0, half), open.slice(half)]) this.#settleLarge(part);
    }
  }

  /** False proves that none of them reaches the goal in that many rounds. */
  #mayReachWithin(probes: readonly Probe[], depth: number): boolean {
    if (probes.length < 2) return probes.length > 0;
    const search = this.#searchFrom(probes.map(({ subject }) => subject)).run(depth);
    return search.ends.length > 0 || search.regainedGoal;
  }

  #searchFrom(subjects: readonly Subject[]): Search {
    return new Search(this.#cluster, startAs(subjects), this.#options);
  }

  /** Stops as soon as no later round could beat the way over a waypoint. */
  #runToEnd(search: Search): Steps | undefined {
    while (!search.finished) {
      const way = this.#wayOverWaypoint(search.steps);
      if (depthOf(way) <= search.depth + 1) return way;
      search.advance();
    }
    return this.#directWay(search.steps);
  }

  #addWaypoint(gain: Gain): void {
    const key = gainKey(gain);
    if (this.#waypoints.has(key)) return;
    const way = this.#runToEnd(new Search(this.#cluster, { moves: () => [having(gain)] }, this.#options));
    this.#waypoints.set(key, way?.[0]?.gain === gain ? way : undefined);
  }

  /** Some way, which need not be the shortest. A probe without a complete round looks for one useful first step. */
  #wayOfProbe({ subject, steps, depth }: Probe): Steps | undefined {
    if (depth > 0) return this.#wayOverWaypoint(steps);
    const known = this.#firstSteps.get(subject);
    if (known && (known.way || known.waypoints === this.#waypoints.size)) return known.way;
    const search = this.#searchFrom([subject]);
    search.advanceTo((gain) => this.#options.isGoal(gain) || this.#waypoints.get(gainKey(gain)) !== undefined);
    const way = this.#directWay(search.steps) ?? this.#wayOverWaypoint(search.steps);
    this.#firstSteps.set(subject, { way, waypoints: this.#waypoints.size });
    return way;
  }

  #directWay(steps: Steps): Steps | undefined {
    const ends = steps.filter(({ gain }) => this.#options.isGoal(gain));
    const earliest = ends.filter(({ depth }) => depth === ends[0]?.depth);
    const way = bestWay(steps, earliest);
    return way && renumbered(way);
  }

  #wayOverWaypoint(steps: Steps): Steps | undefined {
    if (this.#waypoints.size === 0) return undefined;
    let best: { step: Step; onward: Steps; depth: number } | undefined;
    for (const step of steps) {
      const onward = this.#waypoints.get(gainKey(step.gain));
      const depth = step.depth + depthOf(onward) - 1;
      if (onward && depth < (best?.depth ?? Infinity)) best = { step, onward, depth };
    }
    return best && joinWays(renumbered(bestWay(steps, [best.step]) ?? []), best.onward);
  }
}

/** Stands for a gain that is already had. No answer shows it, so its kind does not matter. */
function having(gain: Gain): Move {
  return { kind: "read-secret", needs: [], gain };
}

function depthOf(way: Steps | undefined): number {
  return way?.at(-1)?.depth ?? Infinity;
}

/** The last step of `head` takes the place of the first of `onward`. */
function joinWays(head: Steps, onward: Steps): Steps {
  const moved = onward.slice(1).map((step) => renumberStep(step, (id) => id + head.length - 1));
  return [...head, ...moved.map((step) => ({ ...step, depth: step.depth + depthOf(head) - 1 }))];
}

/**
 * Subjects are alike if they have the same groups, and the same roles in the same namespaces. A node, or an account with
 * a privileged pod, has more than its bindings. An admission policy that looks at the user can tell any two apart.
 */
function likenessKeys(cluster: ClusterIndex): (subject: Subject) => string {
  const { model, bindings } = cluster;
  const namesMatter = model.inventory.items.some(
    ({ object }) => object.kind === "ValidatingAdmissionPolicy" && /userInfo|authorizer/.test(JSON.stringify(object)),
  );
  return (subject) => {
    const text = subjectText(subject);
    if (namesMatter || subject.kind === "Node" || subject.name.startsWith("system:") || hasFoothold(cluster, subject))
      return text;
    const roles = (bindings.get(text) ?? []).map((binding) => {
      const { kind, name } = roleOf(binding);
      return JSON.stringify([binding.metadata.namespace, kind, name]);
    });
    return `${subject.kind === "ServiceAccount" ? subject.namespace : ""} ${roles.sort()}`;
  };
}
