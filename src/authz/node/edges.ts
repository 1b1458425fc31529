// The edges of the node graph, each with the pods or volumes that cause it.
import type { ResourceId } from "../../model/objects.ts";
import { TripleMap } from "../triple-map.ts";

/** An object to which a node can have an edge. It need not exist. */
export interface Vertex {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly name: string;
}

export interface NodeEdge extends Vertex {
  readonly node: string;
}

// Most targets have one node and most edges one cause. Holding those without a Map or a Set halves the edges'
// memory: 7 MB instead of 16 for 30,000 pods.
type Causes = string | Set<string>;
type NodeCauses = { readonly node: string; readonly cause: string } | Map<string, Causes>;

/** Edges from nodes to targets. An edge lasts until the last of its named causes is removed. */
export class Edges {
  readonly #byTarget = new TripleMap<NodeCauses>();

  get size(): number {
    return this.#byTarget.size;
  }

  /** One of the edge's causes, or undefined if there is no such edge. */
  causeOf(node: string, target: Vertex): string | undefined {
    const nodes = this.#nodesAt(target);
    if (!(nodes instanceof Map)) return nodes?.node === node ? nodes.cause : undefined;
    const causes = nodes.get(node);
    return causes instanceof Set ? causes.values().next().value : causes;
  }

  nodesOf(target: Vertex): Iterable<string> {
    const nodes = this.#nodesAt(target);
    if (nodes instanceof Map) return nodes.keys();
    return nodes ? [nodes.node] : [];
  }

  *allTo(resource: ResourceId): Iterable<NodeEdge> {
    for (const [namespace, name] of this.#byTarget.entries(resource)) {
      for (const node of this.nodesOf({ resource, namespace, name })) yield { resource, namespace, name, node };
    }
  }

  /** Returns whether the edge is new. Adding a cause twice is the same as adding it once. */
  add(node: string, target: Vertex, cause: string): boolean {
    const nodes = this.#nodesAt(target);
    if (nodes instanceof Map) return addCause(nodes, node, cause);
    if (nodes?.node === node && nodes.cause === cause) return false;
    const next = nodes ? new Map<string, Causes>([[nodes.node, nodes.cause]]) : { node, cause };
    this.#byTarget.set(target.resource, target.namespace, target.name, next);
    return next instanceof Map ? addCause(next, node, cause) : true;
  }

  /** Returns whether that removed the edge. */
  remove(node: string, target: Vertex, cause: string): boolean {
    const nodes = this.#nodesAt(target);
    const shared = nodes instanceof Map;
    const ended = shared ? removeCause(nodes, node, cause) : nodes?.node === node && nodes.cause === cause;
    if (shared ? nodes.size === 0 : ended) this.#byTarget.delete(target.resource, target.namespace, target.name);
    return ended;
  }

  #nodesAt({ resource, namespace, name }: Vertex): NodeCauses | undefined {
    return this.#byTarget.get(resource, namespace, name);
  }
}

function addCause(nodes: Map<string, Causes>, node: string, cause: string): boolean {
  const causes = nodes.get(node);
  if (causes === undefined) nodes.set(node, cause);
  else if (causes instanceof Set) causes.add(cause);
  else if (causes !== cause) nodes.set(node, new Set([causes, cause]));
  return causes === undefined;
}

function removeCause(nodes: Map<string, Causes>, node: string, cause: string): boolean {
  const causes = nodes.get(node);
  const wasLast = causes instanceof Set ? causes.delete(cause) && causes.size === 0 : causes === cause;
  return wasLast && nodes.delete(node);
}
