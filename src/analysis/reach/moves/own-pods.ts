// Moves from the place where the start of a search runs. They hold for the start alone: a token that is gained later
// puts nobody into a container.
import { grouped, memoized } from "../../../base/collections.ts";
import { SECRETS, type Secret } from "../../../model/types/core.ts";
import { allContainers } from "../../../model/types/pod.ts";
import { BOOTSTRAP_TYPE } from "../../../tokens/bootstrap-secret.ts";
import { serviceAccountNameOf, TOKEN_SECRET_TYPE } from "../../../tokens/legacy-secret.ts";
import type { Subject } from "../../shared/subjects.ts";
import type { ClusterIndex } from "../cluster-index.ts";
import { findHostAccess } from "../host-access.ts";
import { hostsOf } from "../hosts.ts";
import type { Move, SearchState } from "../move.ts";
import { gainsInside } from "../pods/contents.ts";
import type { IndexedPod } from "../pods/pods.ts";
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
    for (const gain of gainsInside(cluster, pod, allContainers(pod.pod.spec)))
      yield { kind: "own-pod", needs: [], through: pod.object, gain };
  }
  yield* useFootholds(
    state,
    pods.flatMap((pod) => footholdIn(cluster, pod)),
  );
}

/** A credential is stolen where it is kept: a ServiceAccount's in one of its pods, and a node's on its machine. */
export function* startAsSubject(state: SearchState, subject: Subject): Iterable<Move> {
  if (subject.kind === "ServiceAccount") {
    const account = `${subject.namespace}/${subject.name}`;
    for (const { move } of tokensByAccount(state.cluster).get(account) ?? []) yield move;
    yield* useFootholds(state, footholdsByAccount(state.cluster).get(account) ?? []);
  }
  if (subject.kind !== "Node") return;
  const assumes = "whoever has the node's credential is root on its machine, where the cluster's keys are";
  yield* takeControlPlane(state, new Map([[subject.name, { kind: "control-plane", needs: [], assumes }]]));
}

/** Whether the subject is the ServiceAccount of a pod that has something of its node, or another's token. */
export function hasFoothold(cluster: ClusterIndex, subject: Subject): boolean {
  if (subject.kind !== "ServiceAccount") return false;
  const account = `${subject.namespace}/${subject.name}`;
  return footholdsByAccount(cluster).has(account) || tokensByAccount(cluster).has(account);
}

const IN_THE_POD = "the subject runs code in the pod";

/** The Secrets in an account's pods that log in as somebody else. Its other Secrets lead nowhere, and are its own. */
const tokensByAccount = memoized((cluster: ClusterIndex) => {
  const isToken = ({ type }: Secret): boolean => type === TOKEN_SECRET_TYPE || type === BOOTSTRAP_TYPE;
  const byNamespace = grouped(cluster.model.all(SECRETS).filter(isToken), ({ metadata }) => metadata.namespace ?? "");
  const found = [...byNamespace].flatMap(([namespace, secrets]) => {
    const owners = new Map(secrets.map((secret) => [secret.metadata.name, serviceAccountNameOf(secret)]));
    return (cluster.podsByNamespace.get(namespace) ?? []).filter(hasNotEnded).flatMap((pod) =>
      gainsInside(cluster, pod, allContainers(pod.pod.spec)).flatMap((gain) => {
        if (gain.kind !== "secrets" || !owners.has(gain.name) || owners.get(gain.name) === pod.serviceAccount)
          return [];
        const move: Move = { kind: "own-pod", needs: [], through: pod.object, gain, assumes: IN_THE_POD };
        return { account: `${namespace}/${pod.serviceAccount}`, move };
      }),
    );
  });
  return grouped(found, ({ account }) => account);
});

function hasNotEnded({ pod }: IndexedPod): boolean {
  return !["Succeeded", "Failed"].includes(pod.status?.phase ?? "");
}

const footholdsByAccount = memoized((cluster: ClusterIndex) => {
  const footholds = [...cluster.podsByNamespace.values()].flat().flatMap((pod) => {
    const account = `${pod.object.namespace}/${pod.serviceAccount}`;
    return hasNotEnded(pod) ? footholdIn(cluster, pod).map((foothold) => ({ ...foothold, account })) : [];
  });
  return grouped(footholds, ({ account }) => account);
});

function footholdIn(cluster: ClusterIndex, target: IndexedPod): Foothold[] {
  const { pod, object } = target;
  const access = findHostAccess(
    cluster,
    { namespace: object.namespace, spec: pod.spec ?? {} },
    allContainers(pod.spec),
  );
  if (access.size === 0) return [];
  const technique = {
    kind: "container-escape",
    needs: [],
    through: object,
    assumes: IN_THE_POD,
  } as const;
  return [{ technique, access, nodes: hostsOf(cluster).nodesOf(target) }];
}
