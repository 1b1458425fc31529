// The model that every question is put to: the sources' objects, behind the server's own authorizers.

import type { LocalAuthorizer, Verdict } from "../../authz/authorizer.ts";
import { AuthorizerChain } from "../../authz/chain.ts";
import type { ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { NodeAuthorizer } from "../../authz/node/node-authorizer.ts";
import { NodeGraph } from "../../authz/node/node-graph.ts";
import { RbacAuthorizer } from "../../authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { append } from "../../base/collections.ts";
import type { AccessRequest } from "../../model/attributes.ts";
import { DEFAULT_POLICY } from "../../model/default-policy.ts";
import { BUILT_IN_TYPES, type ResourceType } from "../../model/kinds.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { NAMESPACES, NODES } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import { type Inventory, type InventoryItem, inventoryOf, type Origin } from "../../sources/inventory/inventory.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";

/** An inventory behind the `Node,RBAC` authorizers. The objects that it returns are shared, and must not be changed. */
export class AccessModel {
  readonly inventory: Inventory;
  readonly types: readonly ResourceType[];
  readonly cluster = new MemoryCluster();
  readonly rbac = new RbacIndex(this.cluster);
  readonly nodeGraph = new NodeGraph(this.cluster);
  readonly #authorizer = new AuthorizerChain([
    new NodeAuthorizer(this.nodeGraph),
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

  /** The namespaces that are declared, that hold an object, or that a bound ServiceAccount lives in. Sorted. */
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

  /** The nodes that are declared or that a pod is on. Sorted. */
  nodes(): string[] {
    return sortedSet([
      ...this.all(NODES).map(({ metadata }) => metadata.name),
      ...this.all(PODS).map(({ spec }) => spec?.nodeName),
    ]);
  }

  /** Where an allowing rule is written, with the rule's own line if that is known. */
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

/** The role that a binding refers to. */
export function roleOf({ metadata, roleRef: { kind = "", name = "" } = {} }: RoleBinding): ObjectName {
  return { kind, namespace: kind === "Role" ? (metadata.namespace ?? "") : "", name };
}

function keyOf({ kind, namespace, name }: ObjectName): string {
  return `${kind}/${namespace}/${name}`;
}

function sortedSet(names: readonly (string | undefined)[]): string[] {
  return [...new Set(names)].filter((name): name is string => Boolean(name)).sort();
}

let defaultModel: AccessModel | undefined;

/** A cluster with only the default RBAC policy. Whatever another cluster allows beyond this, somebody has added. */
export function newCluster(): AccessModel {
  defaultModel ??= new AccessModel(
    inventoryOf(DEFAULT_POLICY.map((each) => ({ ...each, origin: { from: "defaults" } }))),
  );
  return defaultModel;
}
