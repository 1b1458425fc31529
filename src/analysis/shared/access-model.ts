import type { LocalAuthorizer, Verdict } from "../../authz/authorizer.ts";
import { AuthorizerChain } from "../../authz/chain.ts";
import type { ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { NodeAuthorizer } from "../../authz/node/node-authorizer.ts";
import { NodeGraph } from "../../authz/node/node-graph.ts";
import { RbacAuthorizer } from "../../authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { append } from "../../base/collections.ts";
import type { AccessRequest } from "../../model/attributes.ts";
import { BUILT_IN_TYPES, type ResourceType } from "../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { NAMESPACES, NODES } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type Role } from "../../model/types/rbac.ts";
import type { Inventory, InventoryItem, Origin } from "../../sources/inventory/inventory.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";

/** An inventory behind the server's own `Node,RBAC` authorizers. What it gives out is shared, and must not be changed. */
export class AccessModel {
  readonly inventory: Inventory;
  readonly types: readonly ResourceType[];
  readonly cluster = new MemoryCluster();
  readonly rbac = new RbacIndex(this.cluster);
  readonly ties = new NodeGraph(this.cluster);
  readonly #authorizer = new AuthorizerChain([
    new NodeAuthorizer(this.ties),
    new RbacAuthorizer(this.rbac),
  ]) as LocalAuthorizer;
  readonly #byResource = new Map<ResourceId, KubeObject[]>();
  readonly #byName = new Map<string, InventoryItem>();

  constructor(inventory: Inventory) {
    this.inventory = inventory;
    this.types = [...BUILT_IN_TYPES, ...inventory.extraTypes];
    for (const item of inventory.items) {
      const { resource, object } = item;
      this.cluster.put(resource, object);
      append(this.#byResource, resource, object);
      this.#byName.set(keyOf(nameOf(object)), item);
    }
  }

  decide(request: AccessRequest): Verdict {
    return this.#authorizer.authorize(request);
  }

  all<T extends KubeObject>(resource: ResourceId<T>): readonly T[] {
    return (this.#byResource.get(resource) ?? []) as T[];
  }

  find(name: ObjectName): InventoryItem | undefined {
    return this.#byName.get(keyOf(name));
  }

  /** Those that are declared, that hold an object, or that a binding's service account lives in. Sorted. */
  namespaces(): string[] {
    const subjects = [...this.all(ROLE_BINDINGS), ...this.all(CLUSTER_ROLE_BINDINGS)].flatMap(
      (binding) => binding.subjects ?? [],
    );
    return sortedSet([
      ...this.all(NAMESPACES).map(({ metadata }) => metadata.name),
      ...this.inventory.items.map(({ object }) => object.metadata.namespace),
      ...subjects.map(({ kind, namespace }) => (kind === "ServiceAccount" ? namespace : undefined)),
    ]);
  }

  /** Those that are declared or that a pod is on. Sorted. */
  nodes(): string[] {
    return sortedSet([
      ...this.all(NODES).map(({ metadata }) => metadata.name),
      ...this.all(PODS).map(({ spec }) => spec?.nodeName),
    ]);
  }

  /** Where the rule of an allow is written, with the rule's own line where that is known. */
  originOfRule({
    role,
    rule,
    aggregatedFrom,
  }: Pick<RbacEvidence, "role" | "rule" | "aggregatedFrom">): Origin | undefined {
    const item = this.find(aggregatedFrom ? { ...role, name: aggregatedFrom } : role);
    if (item?.origin.from !== "file") return item?.origin;
    const { file, line, ruleLines } = item.origin;
    return { from: "file", file, line: ruleLines?.[(item.object as Role).rules?.indexOf(rule) ?? -1] ?? line };
  }
}

export function nameOf({ kind = "", metadata: { namespace = "", name = "" } }: KubeObject): ObjectName {
  return { kind, namespace, name };
}

function keyOf({ kind, namespace, name }: ObjectName): string {
  return `${kind}/${namespace}/${name}`;
}

function sortedSet(names: readonly (string | undefined)[]): string[] {
  return [...new Set(names)].filter((name): name is string => Boolean(name)).sort();
}
