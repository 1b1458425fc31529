// Moves from a container to its node, and from the node's machine to all that is on it. None of them is a request to
// the API server, so each says what it assumes.
import { firstOf } from "../../../base/collections.ts";
import { EVERY_NODE } from "../../shared/node-paths.ts";
import { rightsTest } from "../held-permissions.ts";
import type { HostAccess } from "../host-access.ts";
import type { Exposure } from "../host-paths.ts";
import { hostsOf, UNNAMED_NODE } from "../hosts.ts";
import { check, identityGain, type Move, type SearchState, type Technique } from "../move.ts";
import { credentialsInPod, credentialsOnNode, whenOnNode } from "../pods/contents.ts";
import type { Need } from "../steps.ts";

/** A container in which the attacker runs code. */
export interface Foothold {
  /** How it gets there. Its kind is that of the step to the node. */
  readonly technique: Technique;
  readonly access: HostAccess;
  /** The nodes that the container is on, or could be. */
  readonly nodes: Iterable<string>;
}

/** For each node, the first way to one thing of it. */
type WaysByNode = Map<string, Technique>;

export function* useFootholds(state: SearchState, footholds: Iterable<Foothold>): Iterable<Move> {
  const ways = new Map<Exposure, WaysByNode>();
  for (const { technique, access, nodes } of footholds) {
    for (const [exposure, cause] of access) {
      if (exposure !== "root" && access.has("root")) continue;
      const assumes = [technique.assumes, `a container that ${cause} ${EFFECTS[exposure]}`].filter(Boolean).join("; ");
      const [byNode, way] = [ways.get(exposure) ?? new Map(), { ...technique, assumes }];
      ways.set(exposure, byNode);
      for (const node of nodes) if (!byNode.has(node) && !state.gains.nodes.has(node)) byNode.set(node, way);
    }
  }
  if (ways.size === 0) return;
  const to = (exposure: Exposure): WaysByNode => ways.get(exposure) ?? new Map();
  for (const [name, way] of to("root")) yield { ...way, gain: { kind: "node", name } };
  yield* throughLogs(state, to("pod-logs"), readPodLog);
  yield* throughLogs(state, to("node-logs"), readNodeLog);
  yield* takeControlPlane(state, to("control-plane"));
  yield* takeCredentials(to("credential"));
  yield* takePods(state, to("pods"), credentialsInPod);
}

const EFFECTS: Readonly<Record<Exposure, string>> = {
  root: "can take over its node",
  "control-plane": "finds the cluster's keys there",
  credential: "finds the kubelet's credential there",
  pods: "can read what is in the other pods",
  "pod-logs": "can have the kubelet serve any file as a log",
  "node-logs": "can have the kubelet serve any file as a log",
};

/** Root on a node has all of it. */
export function* useHosts(state: SearchState): Iterable<Move> {
  if (state.gains.nodes.size === 0) return;
  const ways = (assumes: string): WaysByNode =>
    new Map([...state.gains.nodes].map(([name, uses]) => [name, { kind: "node-pod", needs: [], uses, assumes }]));
  yield* takeControlPlane(state, ways("the cluster's keys are on the node's disk"));
  yield* takeCredentials(ways("the kubelet's credential is on the node's disk"));
  yield* takePods(state, ways("the kubelet keeps its pods' tokens and Secrets on the node"), credentialsOnNode);
}

export function* takeControlPlane({ cluster }: SearchState, ways: WaysByNode): Iterable<Move> {
  const { controlPlane } = hostsOf(cluster);
  for (const [node, way] of ways) {
    if (!controlPlane.has(node)) continue;
    const unnamed = "; the sources have no Node, so the control plane is taken to run on one that the pod can be on";
    const assumes = way.assumes + (node === UNNAMED_NODE ? unnamed : "");
    const through = way.through ?? (node ? { kind: "Node", namespace: "", name: node } : undefined);
    yield { ...way, kind: "control-plane", through, assumes, gain: { kind: "rights", namespace: "" } };
    return;
  }
}

function* takeCredentials(ways: WaysByNode): Iterable<Move> {
  for (const [node, way] of ways)
    yield { ...way, kind: "node-credential", gain: identityGain({ kind: "Node", name: node || EVERY_NODE }) };
}

function* takePods(state: SearchState, ways: WaysByNode, credentialsOf: typeof credentialsOnNode): Iterable<Move> {
  const seen = new Set<object>();
  for (const [pod, node] of hostsOf(state.cluster).podsOn([...ways.keys()])) {
    if (!pod.running && !pod.scaledDown) continue;
    for (const gain of credentialsOf(state.cluster, pod)) {
      if (seen.has(gain) || state.gains.stepOf(gain) !== undefined) continue;
      const way = whenOnNode(state, pod, ways.get(node) as Technique);
      if (!way) break;
      seen.add(gain);
      yield { ...way, kind: "node-pod", through: pod.object, gain };
    }
  }
}

/** Whoever reads any file of a node has what root has. */
function* throughLogs(
  state: SearchState,
  ways: WaysByNode,
  read: (state: SearchState, node: string, way: Technique) => Need[] | undefined,
): Iterable<Move> {
  for (const [name, way] of ways) {
    const reading = read(state, name, way);
    if (reading) yield { ...way, needs: [...way.needs, ...reading], gain: { kind: "node", name } };
  }
}

/** The log of any pod on the node will do, and so will that of a pod which the attacker makes there. */
function readPodLog({ cluster, permissions }: SearchState, node: string, way: Technique): Need[] | undefined {
  const read = (namespace: string, name?: string): Need[] | undefined =>
    permissions.may([check(["get"], "pods/log", namespace, name)]);
  if (permissions.namespacesWhere(READS_LOGS).size === 0) return undefined;
  return (
    firstOf(way.needs, ({ action }) => read(action.namespace)) ??
    firstOf(hostsOf(cluster).podsOn([node]), ([{ object, name }]) => read(object.namespace, name))
  );
}

const READS_LOGS = rightsTest([{ verbs: ["get"], resource: "pods/log" }]);

function readNodeLog({ permissions }: SearchState, node: string): Need[] | undefined {
  return firstOf(["nodes/log", "nodes/proxy"], (resource) =>
    permissions.may([check(["get"], resource, "", node || undefined)]),
  );
}
