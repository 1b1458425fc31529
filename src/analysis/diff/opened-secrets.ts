// The Secrets that a change lets somebody get by steps. What each subject gets is compared Secret by Secret, since one
// more of them in the same namespace may be the one that matters.
import { append, grouped, memoized } from "../../base/collections.ts";
import { goalTest } from "../check/goals.ts";
import { groupsOf, isImpliedGroup } from "../check/patterns.ts";
import type { Way } from "../check/rules.ts";
import type { Probe, WayFinder } from "../check/way-finder.ts";
import { type Everybody, waysOf } from "../check/ways.ts";
import { Gains } from "../reach/gains.ts";
import { identityGain } from "../reach/move.ts";
import { isClusterAdmin, Search, startAs } from "../reach/search.ts";
import type { Gain, SecretGain, Step, StepKind } from "../reach/steps.ts";
import { bestWay, renumbered } from "../reach/ways.ts";
import type { Subject } from "../shared/subjects.ts";

/** A read by permission is told as a gain, and a pod has its own Secrets by design. */
const DIRECT_READS: readonly StepKind[] = ["read-secret", "own-pod"];

export function isIndirect({ steps }: Pick<Way, "steps">): boolean {
  return steps.some(({ kind }) => !DIRECT_READS.includes(kind));
}

/** In the order of the namespaces. What a group gets is told for the group, and not for its members. */
export function findOpenedSecrets(then: Everybody, now: Everybody): { namespace: string; ways: Way[] }[] {
  // A new namespace held nothing to protect, so every cluster-wide right would seem to open it.
  const existed = new Set(then.cluster.model.namespaces());
  const namespaces = now.cluster.model.namespaces().filter((name) => existed.has(name));
  const [stepsThen, stepsNow] = [allSteps(then.finder), allSteps(now.finder)];
  const gainsThen = memoized((steps: readonly Step[]) => gainsOf(steps.map(({ gain }) => gain)));

  const newlyGot = (subject: Subject): SecretGain[] => {
    const got = indirectSecrets(stepsNow(subject)).flatMap((gain) =>
      gain.namespace
        ? existed.has(gain.namespace)
          ? gain
          : []
        : namespaces.map((namespace) => ({ ...gain, namespace })),
    );
    if (got.length === 0) return [];
    const earlier = stepsThen(subject);
    const wasAdmin = (gain: Gain): boolean => isClusterAdmin(then.cluster.model, gain);
    if (wasAdmin(identityGain(subject)) || earlier.some(({ gain }) => wasAdmin(gain))) return [];
    return got.filter((gain) => gainsThen(earlier).stepOf(gain) === undefined);
  };

  const toAdmin = waysOf(now.finder, now.worthAsking, goalTest(now.cluster.model, "cluster-admin"));
  const admins = new Set(toAdmin.map(({ subject }) => subject));
  const others = now.worthAsking.filter((subject) => !admins.has(subject));
  const ofGroups = new Map(others.filter(isImpliedGroup).map((group) => [group.name, gainsOf(newlyGot(group))]));
  const ways = new Map<string, Way[]>();
  for (const subject of others) {
    const groups = groupsOf(subject).filter((name) => subject.kind !== "Group" || name !== subject.name);
    const own = newlyGot(subject).filter((gain) =>
      groups.every((name) => ofGroups.get(name)?.stepOf(gain) === undefined),
    );
    if (own.length === 0) continue;
    // A shared search has another subject's bindings as its evidence.
    const steps = searchToEnd(now.finder, subject);
    for (const [namespace, gains] of grouped(own, (gain) => gain.namespace)) {
      const end = steps.find(({ gain }) => gains.some((wanted) => includes(gain, wanted)));
      const way = { subject, steps: renumbered(bestWay(steps, end ? [end] : []) ?? []), paths: [] };
      if (isIndirect(way) && !now.isKubernetesOwn(way)) append(ways, namespace, way);
    }
  }
  return namespaces.flatMap((namespace) => (ways.has(namespace) ? { namespace, ways: ways.get(namespace) ?? [] } : []));
}

/** The steps of a subject's whole search, which subjects that are alike share. */
function allSteps(finder: WayFinder): (subject: Subject) => readonly Step[] {
  const complete = memoized(({ subject, steps, finished }: Probe) => (finished ? steps : searchToEnd(finder, subject)));
  return (subject) => complete(finder.probe(subject));
}

function searchToEnd({ cluster }: WayFinder, subject: Subject): readonly Step[] {
  return new Search(cluster, startAs([subject]), { isGoal: (gain) => isClusterAdmin(cluster.model, gain) }).run().steps;
}

const indirectSecrets = memoized((steps: readonly Step[]): SecretGain[] => {
  const indirect = new Set<number>();
  for (const { id, kind, after } of steps)
    if (!DIRECT_READS.includes(kind) || after.some((earlier) => indirect.has(earlier))) indirect.add(id);
  return steps.flatMap(({ id, gain }) => (gain.kind === "secrets" && indirect.has(id) ? gain : []));
});

function gainsOf(all: readonly Gain[]): Gains {
  const gains = new Gains();
  for (const gain of all) gains.add(gain, 0);
  return gains;
}

function includes(gain: Gain, wanted: SecretGain): boolean {
  return (
    gain.kind === "secrets" &&
    [wanted.namespace, ""].includes(gain.namespace) &&
    [wanted.name, undefined].includes(gain.name)
  );
}
