// The node graph: which objects each node is related to, as of the last write.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/node/graph.go.
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { CONFIG_MAPS, NODES, type Node, SECRETS, SERVICE_ACCOUNTS } from "../../model/types/core.ts";
import { isMirrorPod, PODS, type Pod } from "../../model/types/pod.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
  VOLUME_ATTACHMENTS,
} from "../../model/types/storage.ts";
import type { Change, Feed } from "../../store/cluster.ts";
import type { ObjectName } from "../evidence.ts";
import { TripleMap } from "../triple-map.ts";
import type { NodeEdge, Vertex } from "./edges.ts";
import { WorkloadGraph } from "./workload-graph.ts";

interface Assignable extends KubeObject {
  spec?: { nodeName?: string };
}

const KINDS = new Map<ResourceId, string>([
  [PODS, "Pod"],
  [SECRETS, "Secret"],
  [CONFIG_MAPS, "ConfigMap"],
  [SERVICE_ACCOUNTS, "ServiceAccount"],
  [PERSISTENT_VOLUME_CLAIMS, "PersistentVolumeClaim"],
  [PERSISTENT_VOLUMES, "PersistentVolume"],
  [RESOURCE_CLAIMS, "ResourceClaim"],
  [RESOURCE_SLICES, "ResourceSlice"],
  [VOLUME_ATTACHMENTS, "VolumeAttachment"],
]);

/** Edges go by name: neither end has to exist. */
export class NodeGraph {
  /** The `spec.nodeName` of pods, VolumeAttachments and ResourceSlices, by resource, namespace and name. */
  readonly #assignments = new TripleMap<string>();
  /** The ConfigMap in each Node's `spec.configSource`. */
  readonly #configSources = new Map<string, { namespace: string; name: string }>();
  readonly #workloads = new WorkloadGraph();

  /** Each option follows a field that is behind a feature gate. Without it, what is stored there makes no edge. */
  constructor(feed: Feed, { configSources = false, extendedResourceClaims = false } = {}) {
    for (const resource of [PODS, VOLUME_ATTACHMENTS, RESOURCE_SLICES]) {
      feed.follow<Assignable>(resource, (change) => this.#updateAssignment(change));
    }
    if (configSources) feed.follow(NODES, (change) => this.#updateConfigSource(change));
    if (extendedResourceClaims) feed.follow(PODS, (change) => this.#updateExtendedResourceClaim(change));
    feed.follow(PODS, (change) => this.#workloads.updatePod(change));
    feed.follow(PERSISTENT_VOLUMES, (change) => this.#workloads.updateVolume(change));
  }

  /** The number of entries held. It is zero once no edge is left. */
  get size(): number {
    return this.#assignments.size + this.#configSources.size + this.#workloads.size;
  }

  /** One chain of objects from the node to the target, which comes last, or undefined if there is none. */
  chainTo(node: string, target: Vertex): ObjectName[] | undefined {
    const path = this.#hasDirectEdge(node, target) ? [target] : this.#workloads.pathTo(node, target);
    return path?.map(({ resource, namespace, name }) => ({ kind: KINDS.get(resource) ?? resource, namespace, name }));
  }

  /** Every edge to an object of this resource. One with several causes can come more than once. */
  *allTo(resource: ResourceId): Iterable<NodeEdge> {
    for (const [namespace, name, node] of this.#assignments.entries(resource))
      yield { resource, namespace, name, node };
    for (const [node, source] of resource === CONFIG_MAPS ? this.#configSources : [])
      yield { resource, ...source, node };
    yield* this.#workloads.allTo(resource);
  }

  #hasDirectEdge(node: string, { resource, namespace, name }: Vertex): boolean {
    if (resource !== CONFIG_MAPS) return this.#assignments.get(resource, namespace, name) === node;
    const source = this.#configSources.get(node);
    return source?.namespace === namespace && source.name === name;
  }

  #updateAssignment({ resource, namespace, name, after }: Change<Assignable>): void {
    if (after?.spec?.nodeName) this.#assignments.set(resource, namespace, name, after.spec.nodeName);
    else this.#assignments.delete(resource, namespace, name);
  }

  /** The scheduler makes such a ResourceClaim for one pod alone. */
  #updateExtendedResourceClaim({ namespace, before, after }: Change<Pod>): void {
    const [old, now] = [before, after].map((pod) => pod?.status?.extendedResourceClaimStatus?.resourceClaimName);
    if (old) this.#assignments.delete(RESOURCE_CLAIMS, namespace, old);
    if (now && after?.spec?.nodeName && !isMirrorPod(after))
      this.#assignments.set(RESOURCE_CLAIMS, namespace, now, after.spec.nodeName);
  }

  #updateConfigSource({ name: node, after }: Change<Node>): void {
    const { namespace, name } = after?.spec?.configSource?.configMap ?? {};
    if (namespace && name) this.#configSources.set(node, { namespace, name });
    else this.#configSources.delete(node);
  }
}
