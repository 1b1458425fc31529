// The machines of a cluster: which pods run on each, and which hold the control plane.
import { grouped, memoized } from "../../base/collections.ts";
import { NODES, type Node } from "../../model/types/core.ts";
import type { ClusterIndex } from "./cluster-index.ts";
import { type IndexedPod, isStored } from "./pods/pods.ts";
import { type Candidate, canSchedule, schedulingKey } from "./pods/scheduling.ts";

/** Stands for the nodes that no source names. */
export const UNNAMED_NODE = "";

/** Their control planes run outside the cluster. */
const MANAGED = ["EKS", "GKE", "AKS"];
const CONTROL_PLANE_KEYS = [
  ...["control-plane", "controlplane", "master", "etcd"].map((role) => `node-role.kubernetes.io/${role}`),
  "node.kubernetes.io/microk8s-controlplane",
];
const CONTROL_PLANE_COMPONENTS = ["kube-apiserver", "kube-controller-manager", "etcd"];

class Hosts {
  /** The nodes' names, with `UNNAMED_NODE` if the sources have no Node. */
  readonly names: readonly string[];
  /** In the order of `names`. */
  readonly controlPlane: ReadonlySet<string>;
  readonly #cluster: ClusterIndex;
  readonly #named: ReadonlySet<string>;
  /** The pods that are on no node yet, grouped by what decides where they run. */
  readonly #unplaced: readonly IndexedPod[][];
  readonly #byConstraints = new Map<string, ReadonlySet<string>>();

  constructor(cluster: ClusterIndex) {
    const { model } = cluster;
    this.#cluster = cluster;
    this.#named = new Set([...cluster.nodes, ...[...cluster.podsByNode.keys()].flatMap((name) => name || [])]);
    this.names = model.all(NODES).length > 0 ? [...this.#named] : [...this.#named, UNNAMED_NODE];
    const unplaced = (cluster.podsByNode.get(undefined) ?? []).filter((pod) => pod.running || pod.scaledDown);
    this.#unplaced = [...grouped(unplaced, ({ pod }) => schedulingKey(pod.spec ?? {})).values()];
    const withComponents = new Set(
      cluster.staticPods
        .filter(({ pod }) => CONTROL_PLANE_COMPONENTS.includes(pod.metadata.labels?.component ?? ""))
        .map(({ pod }) => pod.spec?.nodeName),
    );
    const isManaged = MANAGED.includes(model.inventory.distribution ?? "");
    this.controlPlane = new Set(
      this.names.filter((name) =>
        name === UNNAMED_NODE ? !isManaged : withComponents.has(name) || isControlPlane(this.#candidate(name).node),
      ),
    );
  }

  /** The nodes that a pod is on, or could be scheduled to. One that fits none waits for a node that is yet to come. */
  readonly nodesOf = memoized(({ pod: { spec = {} } }: IndexedPod): ReadonlySet<string> => {
    if (spec.nodeName) return new Set([spec.nodeName]);
    const key = schedulingKey(spec);
    const fitting = (): string[] =>
      this.names.filter((name) => canSchedule(spec, this.#candidate(name), this.#isNamed));
    const nodes = this.#byConstraints.get(key) ?? orUnnamed(fitting());
    this.#byConstraints.set(key, nodes);
    return nodes;
  });

  /** Yields each pod that is or could be on any of the nodes, with the first of them. */
  *podsOn(nodes: readonly string[]): Iterable<[IndexedPod, string]> {
    for (const node of nodes) for (const pod of this.#cluster.podsByNode.get(node) ?? []) yield [pod, node];
    if (nodes.length === 0) return;
    for (const alike of this.#unplaced) {
      const node = nodes.find((each) => this.runsOn(alike[0] as IndexedPod, each));
      if (node !== undefined) for (const pod of alike) yield [pod, node];
    }
  }

  /** The node may be one that no source names. */
  runsOn(pod: IndexedPod, node: string): boolean {
    const { spec = {} } = pod.pod;
    if (spec.nodeName || this.#named.has(node)) return this.nodesOf(pod).has(node);
    return canSchedule(spec, this.#candidate(node), this.#isNamed);
  }

  /** Whether some node runs Windows, or none is described. */
  get mayHaveWindows(): boolean {
    const nodes = this.#cluster.model.all(NODES);
    return nodes.length === 0 || nodes.some(({ metadata }) => metadata.labels?.["kubernetes.io/os"] === "windows");
  }

  readonly #isNamed = (name: string): boolean => this.#named.has(name);

  #candidate(name: string): Candidate {
    const item = this.#cluster.model.find({ kind: "Node", namespace: "", name });
    return { name, node: item?.object as Node | undefined, isRegistered: item !== undefined && isStored(item) };
  }
}

export const hostsOf = memoized((cluster: ClusterIndex) => new Hosts(cluster));

function isControlPlane(node: Node | undefined): boolean {
  const keys = [...Object.keys(node?.metadata.labels ?? {}), ...(node?.spec?.taints ?? []).map(({ key }) => key ?? "")];
  return keys.some((key) => CONTROL_PLANE_KEYS.includes(key));
}

function orUnnamed(nodes: readonly string[]): Set<string> {
  return new Set(nodes.length > 0 ? nodes : [UNNAMED_NODE]);
}
