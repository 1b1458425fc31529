// The model that every question is put to: the sources' objects, behind the server's own authorizers.

import type { LocalAuthorizer, Verdict } from "../../authz/authorizer.ts";
import { AuthorizerChain } from "../../authz/chain.ts";
import type { ObjectName, RbacEvidence } from "../../authz/evidence.ts";
import { NodeAuthorizer } from "../../authz/node/node-authorizer.ts";
import { NodeGraph } from "../../authz/node/node-graph.ts";
import type { AggregationOptions } from "../../authz/rbac/aggregation.ts";
import { RbacAuthorizer } from "../../authz/rbac/rbac-authorizer.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { append } from "../../base/collections.ts";
import type { AccessRequest } from "../../model/attributes.ts";
import { type KubeVersion, nearestKnownVersion } from "../../model/kube-version.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { NAMESPACES, NODES } from "../../model/types/core.ts";
import { PODS } from "../../model/types/pod.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import { type Feature, hasFeature } from "../../model/versions/features.ts";
import { defaultPolicy } from "../../model/versions/policy.ts";
import { type KnownType, knownTypes } from "../../model/versions/resources.ts";
import { type Inventory, type InventoryItem, inventoryOf, type Origin } from "../../sources/inventory/inventory.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";

/** An inventory behind the `Node,RBAC` authorizers. The objects that it returns are shared, and must not be changed. */
export class AccessModel {
  readonly inventory: Inventory;
  /** The version by whose rules it judges: the inventory's, or the nearest that is known. */
  readonly version: KubeVersion;
  readonly types: readonly KnownType[];
  readonly cluster = new MemoryCluster();
  readonly rbac: RbacIndex;
  readonly nodeGraph: NodeGraph;
  readonly nodeAuthorizer: NodeAuthorizer;
  readonly #authorizer: LocalAuthorizer;
  readonly #byResource = new Map<ResourceId, KubeObject[]>();
  readonly #byName = new Map<string, InventoryItem>();

  constructor(inventory: Inventory, aggregation: AggregationOptions = { countStoredRules: true }) {
    this.inventory = inventory;
    this.version = nearestKnownVersion(inventory.kubeVersion);
    this.types = [...knownTypes(this.version), ...inventory.extraTypes];
    this.rbac = new RbacIndex(this.cluster, aggregation);
    this.nodeGraph = new NodeGraph(this.cluster, { extendedResourceClaims: this.hasFeature("DRAExtendedResource") });
    this.nodeAuthorizer = new NodeAuthorizer(this.nodeGraph, this.version);
    this.#authorizer = new AuthorizerChain([this.nodeAuthorizer, new RbacAuthorizer(this.rbac)]) as LocalAuthorizer;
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

  hasFeature(feature: Feature): boolean {
    return hasFeature(this.version, feature);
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

const newClusters = new Map<KubeVersion, AccessModel>();

/** A cluster with only the default RBAC policy. Whatever another of its version allows beyond this, somebody has added. */
export function newCluster(kubeVersion: KubeVersion): AccessModel {
  let model = newClusters.get(kubeVersion);
  if (!model) {
    const items = defaultPolicy(kubeVersion).map((each): InventoryItem => ({ ...each, origin: { from: "defaults" } }));
    model = new AccessModel({ ...inventoryOf(items), kubeVersion });
    newClusters.set(kubeVersion, model);
  }
  return model;
}
