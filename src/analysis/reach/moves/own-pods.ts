// Moves from the place where the start of a search runs. They hold for the start alone: a token that is gained later
// puts nobody into a container.
import { grouped, memoized } from "../../../base/collections.ts";
import type { Subject } from "../../shared/subjects.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { findHostAccess } from "../host-access.ts";
import { hostsOf } from "../hosts.ts";
import type { Move, SearchState } from "../move.ts";
import { gainsInside } from "../pod-contents.ts";
import { everyContainer, type IndexedPod } from "../pods.ts";
import { type Foothold, takeControlPlane, useFootholds } from "./escapes.ts";

interface PodName {
  readonly namespace: string;
  readonly name: string;
}

/** The pod of that name, or else the pods of the workloads of that name. */
export function findPods(cluster: ClusterIndex, { namespace, name }: PodName): IndexedPod[] {
  const named = [...(cluster.podsByNamespace.get(namespace) ?? []), ...cluster.staticPods].filter(
    ({ object }) => object.namespace === namespace && object.name === name,
  );
  const pods = named.filter(({ object }) => object.kind === "Pod");
  return pods.length > 0 ? pods : named;
}

/** What somebody gets who runs code in each of the pod's containers. */
export function* startInPod(state: SearchState, name: PodName): Iterable<Move> {
  const { cluster } = state;
  const pods = findPods(cluster, name);
  for (const pod of pods) {
    for (const gain of gainsInside(cluster, pod, everyContainer(pod.pod)))
      yield { kind: "own-pod", needs: [], through: pod.object, gain };
  }
  yield* useFootholds(
    state,
    pods.flatMap((pod) => footholdIn(cluster, pod)),
  );
}

/** A credential is stolen where it is kept: a ServiceAccount's in one of its pods, and a node's on its machine. */
export function* startAsSubject(state: SearchState, subject: Subject): Iterable<Move> {
  if (subject.kind === "ServiceAccount")
    yield* useFootholds(state, footholdsByAccount(state.cluster).get(`${subject.namespace}/${subject.name}`) ?? []);
  if (subject.kind !== "Node") return;
  const assumes = "whoever has the node's credential is root on its machine, where the cluster's keys are";
  yield* takeControlPlane(state, new Map([[subject.name, { kind: "control-plane", needs: [], assumes }]]));
}

/** Whether the subject is the ServiceAccount of a pod that has something of its node. */
export function hasFoothold(cluster: ClusterIndex, subject: Subject): boolean {
  return subject.kind === "ServiceAccount" && footholdsByAccount(cluster).has(`${subject.namespace}/${subject.name}`);
}

const footholdsByAccount = memoized((cluster: ClusterIndex) => {
  const footholds = [...cluster.podsByNamespace.values()].flat().flatMap((pod) => {
    const ended = ["Succeeded", "Failed"].includes(pod.pod.status?.phase ?? "");
    const account = `${pod.object.namespace}/${pod.serviceAccount}`;
    return ended ? [] : footholdIn(cluster, pod).map((foothold) => ({ ...foothold, account }));
  });
  return grouped(footholds, ({ account }) => account);
});

function footholdIn(cluster: ClusterIndex, target: IndexedPod): Foothold[] {
  const { pod, object } = target;
  const access = findHostAccess(cluster, { namespace: object.namespace, spec: pod.spec ?? {} }, everyContainer(pod));
  if (access.size === 0) return [];
  const technique = {
    kind: "container-escape",
    needs: [],
    through: object,
    assumes: "the subject runs code in the pod",
  } as const;
  return [{ technique, access, nodes: hostsOf(cluster).nodesOf(target) }];
}
