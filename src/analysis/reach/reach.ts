// What does a stolen identity get, and does that end at cluster-admin?
//
// - search.ts is the search, in which the attacker keeps all that it has gained. ways.ts picks ways out of its steps.
// - steps.ts has the answer's types, which are also its JSON, and text.ts puts them into words.
// - cluster-index.ts and pods/pods.ts index what the cluster holds, which is the same for every search.
// - gains.ts and held-permissions.ts track what one search has gained, and what it may therefore do.
// - moves/ has a file for each family of privilege escalation. move.ts has what they share.
// - pods/, controllers/ and policies/ tell the moves what a pod holds, what Flux and Argo CD lend, and what admission
//   refuses.
// - rights/ finds the dangerous rights that no move follows.
//
// To add a kind of step, name it in `StepKind` and `STEP_LABELS`, write its generator in moves/, and list that in
// all-moves.ts.

import { distinct } from "../../base/collections.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { AccessModel } from "../shared/access-model.ts";
import type { Subject } from "../shared/subjects.ts";
import { ClusterIndex } from "./cluster-index.ts";
import type { ApplyingController } from "./controllers/table.ts";
import { findPods, startInPod } from "./moves/own-pods.ts";
import type { IndexedPod } from "./pods/pods.ts";
import { findNotFollowed, type NotFollowed } from "./rights/index.ts";
import { isClusterAdmin, Search, type SearchStart, startAs } from "./search.ts";
import type { Gain, Reach } from "./steps.ts";
import { assumptionsIn, bestWay, renumbered, withPrerequisites } from "./ways.ts";

export type ReachStart =
  /** `groups` are held besides those that logging in implies. */
  | { readonly subject: Subject; readonly groups?: readonly string[] }
  /** The attacker runs code in this pod, or in a pod of the workload of this name. */
  | { readonly pod: { readonly namespace: string; readonly name: string } };

export interface ReachOptions {
  /** Those that the API server accepts. A token that asks for no audience always gets them. */
  readonly apiAudiences?: readonly string[];
  /** Controllers that apply for others, besides the built-in ones. */
  readonly controllers?: readonly ApplyingController[];
}

export interface ReachAnswer extends Reach {
  /** The dangerous rights that it ends up with, and that no step follows. */
  readonly notFollowed: readonly NotFollowed[];
}

export function reach(model: AccessModel, start: ReachStart, options: ReachOptions = {}): ReachAnswer {
  return searchReach(indexCluster(model, options), start);
}

export function indexCluster(model: AccessModel, { apiAudiences = [], controllers }: ReachOptions): ClusterIndex {
  return new ClusterIndex(model, apiAudiences, controllers);
}

/** Like `reach`, but over an index that many searches of one cluster share. */
export function searchReach(cluster: ClusterIndex, start: ReachStart): ReachAnswer {
  const isGoal = (gain: Gain): boolean => isClusterAdmin(cluster.model, gain);
  const { from, ...asked } = resolveStart(cluster, start);
  if (from.identities?.some(isGoal))
    return { ...asked, clusterAdmin: true, path: [], steps: [], closed: [], notFollowed: [] };
  const search = new Search(cluster, from, { isGoal }).run();
  // A proved way wins over one that needs an assumption, however much longer it is.
  const isAssumed = assumptionsIn(bestWay(search.steps, search.ends) ?? []) > 0;
  const proved = isAssumed ? new Search(cluster, from, { isGoal, provedOnly: true }).run() : undefined;
  const best = proved?.ends.length ? proved : search;
  return { ...asked, ...buildAnswer(best), notFollowed: findNotFollowed(best.state, podsAtStart(cluster, start)) };
}

/** A ServiceAccount's credential is stolen in one of its pods. */
function podsAtStart(cluster: ClusterIndex, start: ReachStart): IndexedPod[] {
  if ("pod" in start) return findPods(cluster, start.pod);
  const { subject } = start;
  if (subject.kind !== "ServiceAccount") return [];
  return (cluster.podsByNamespace.get(subject.namespace) ?? []).filter((pod) => pod.serviceAccount === subject.name);
}

function resolveStart(
  cluster: ClusterIndex,
  start: ReachStart,
): Pick<Reach, "subject" | "groups" | "pod"> & { from: SearchStart } {
  if ("subject" in start) {
    const { subject, groups = [] } = start;
    return { subject, ...(groups.length > 0 && { groups }), from: startAs([subject], groups) };
  }
  const { namespace, name } = start.pod;
  const [pod] = findPods(cluster, start.pod);
  if (!pod) throw new UsageError(`the sources have no pod or workload ${JSON.stringify(`${namespace}/${name}`)}`);
  const subject = { kind: "ServiceAccount", namespace, name: pod.serviceAccount } as const;
  return { subject, pod: pod.object, from: { moves: (state) => startInPod(state, start.pod) } };
}

/** Picks the best way, drops the auxiliary steps that nothing builds on, and numbers the rest anew. */
function buildAnswer({ steps, ends, auxiliary, state }: Search): Omit<Reach, "subject"> {
  const way = new Set(bestWay(steps, ends));
  const kept = withPrerequisites(steps, [...way, ...steps.filter((step) => !auxiliary.has(step))]);
  return {
    clusterAdmin: ends.length > 0,
    path: kept.flatMap((step, index) => (way.has(step) ? index + 1 : [])),
    steps: renumbered(kept),
    closed: ends.length > 0 ? [] : distinct(state.closed),
  };
}
