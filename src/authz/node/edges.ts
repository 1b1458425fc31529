import type { ResourceId } from "../../model/objects.ts";
import { TripleMap } from "../triple-map.ts";

/** An object to which a node can be tied. It need not exist. */
export interface Target {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly name: string;
}

export interface Tie extends Target {
  readonly node: string;
}

// Most targets have one node and most edges one cause. Those are held without a Map or a Set, which are far larger.
type Causes = string | Set<string>;
type Holders = { readonly node: string; readonly cause: string } | Map<string, Causes>;

/** Edges from nodes to targets. An edge lasts until the last of its named causes is removed. */
export class Edges {
  readonly #holders = new TripleMap<Holders>();

  get size(): number {
    return this.#holders.size;
  }

  /** One of the edge's causes, or undefined if there is no such edge. */
  causeOf(node: string, target: Target): string | undefined {
    const holders = this.#holdersOf(target);
    if (!(holders instanceof Map)) return holders?.node === node ? holders.cause : undefined;
    const causes = holders.get(node);
    return causes instanceof Set ? causes.values().next().value : causes;
  }

  nodesOf(target: Target): Iterable<string> {
    const holders = this.#holdersOf(target);
    if (holders instanceof Map) return holders.keys();
    return holders ? [holders.node] : [];
  }

  *allTo(resource: ResourceId): Iterable<Tie> {
    for (const [namespace, name] of this.#holders.entries(resource)) {
      for (const node of this.nodesOf({ resource, namespace, name })) yield { resource, namespace, name, node };
    }
  }

  /** Says whether the edge is new. Adding a cause twice is the same as adding it once. */
  add(node: string, target: Target, cause: string): boolean {
    const holders = this.#holdersOf(target);
    if (holders instanceof Map) return addCause(holders, node, cause);
    if (holders?.node === node && holders.cause === cause) return false;
    const next = holders ? new Map<string, Causes>([[holders.node, holders.cause]]) : { node, cause };
    this.#holders.set(target.resource, target.namespace, target.name, next);
    return next instanceof Map ? addCause(next, node, cause) : true;
  }

  /** Says whether that ended the edge. */
  remove(node: string, target: Target, cause: string): boolean {
    const holders = this.#holdersOf(target);
    const shared = holders instanceof Map;
    const ended = shared ? removeCause(holders, node, cause) : holders?.node === node && holders.cause === cause;
    if (shared ? holders.size === 0 : ended) this.#holders.delete(target.resource, target.namespace, target.name);
    return ended;
  }

  #holdersOf({ resource, namespace, name }: Target): Holders | undefined {
    return this.#holders.get(resource, namespace, name);
  }
}

function addCause(holders: Map<string, Causes>, node: string, cause: string): boolean {
  const causes = holders.get(node);
  if (causes === undefined) holders.set(node, cause);
  else if (causes instanceof Set) causes.add(cause);
  else if (causes !== cause) holders.set(node, new Set([causes, cause]));
  return causes === undefined;
}

function removeCause(holders: Map<string, Causes>, node: string, cause: string): boolean {
  const causes = holders.get(node);
  const wasLast = causes instanceof Set ? causes.delete(cause) && causes.size === 0 : causes === cause;
  return wasLast && holders.delete(node);
}
