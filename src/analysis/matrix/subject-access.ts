// One subject's grants and node graph edges, indexed so that each of a matrix's many cells is quick to fill.

import type { NodeEdge } from "../../authz/node/edges.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { ruleAllows } from "../../authz/rbac/rule-matching.ts";
import { grouped, memoized } from "../../base/collections.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { EVERYTHING, type PolicyRule } from "../../model/types/rbac.ts";
import { NODE_LEASE_NAMESPACE } from "../../model/types/storage.ts";
import { MASTERS, nodeNameOf, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { pathsAmong } from "../shared/node-paths.ts";
import { grantPaths, grantsOfUser, type Path, rulesOfGrant } from "../shared/paths.ts";
import { attributesFor, type RowTarget, targetsOfType } from "./targets.ts";

export class SubjectAccess {
  readonly #model: AccessModel;
  readonly #isInMasters: boolean;
  readonly #node: string | undefined;
  /** The grants and the edges are both by namespace. */
  readonly #grants: Map<string, Grant[]>;
  readonly #edges: Map<string, NodeEdge[]>;
  readonly #nodeTargets: readonly RowTarget[];
  readonly #rulesByResource = memoized((_: readonly PolicyRule[]) => new Map<string, PolicyRule[]>());

  constructor(model: AccessModel, user: UserInfo) {
    this.#model = model;
    this.#isInMasters = user.groups.includes(MASTERS);
    this.#node = nodeNameOf(user);
    this.#grants = grouped(grantsOfUser(model, user), ({ binding }) => binding.namespace);
    const types = this.#node ? model.types : [];
    const edges = [...new Set(types.map(({ id }) => id))].flatMap((id) =>
      [...model.nodeGraph.allTo(id)].filter(({ node }) => node === this.#node),
    );
    this.#edges = grouped(edges, ({ namespace }) => namespace);
    this.#nodeTargets = types.flatMap(targetsOfType).filter((target) => hasNodeRule(model, target));
  }

  /**
   * [""] and then, sorted, the namespaces in which the subject has a RoleBinding or a node graph edge. Those in which
   * it has the same rules and no edge are in one list.
   */
  scopes(): [string, ...string[]][] {
    const ofNode = new Set(this.#node ? [NODE_LEASE_NAMESPACE, ...this.#edges.keys()] : []);
    const namespaces = [...new Set(["", ...this.#grants.keys(), ...ofNode])].sort();
    const textOf = memoized((rule: PolicyRule) => JSON.stringify(rule));
    const alike = grouped(namespaces, (namespace) =>
      namespace === "" || ofNode.has(namespace)
        ? namespace
        : `[${[...new Set(this.rulesIn(namespace).map(textOf))].sort()}]`,
    );
    return [...alike.values()] as [string, ...string[]][];
  }

  /** What is bound in exactly this namespace, or with "" in the whole cluster. */
  rulesIn(namespace: string): PolicyRule[] {
    const bound = (this.#grants.get(namespace) ?? []).flatMap((grant) => rulesOfGrant(this.#model, grant));
    return this.#isInMasters && namespace === "" ? [...EVERYTHING, ...bound] : bound;
  }

  /** What the Node authorizer could allow. Empty for anybody but a node. */
  get nodeTargets(): readonly RowTarget[] {
    return this.#nodeTargets;
  }

  /** Every way in which a request without a name is allowed, or would be with one. */
  pathsTo(attributes: Attributes): Path[] {
    return [
      ...(this.#isInMasters ? [{ by: "masters" } as const] : []),
      ...(attributes.path === undefined ? this.#nodePaths(attributes) : []),
      ...this.#grantsFor(attributes).flatMap((grant) =>
        grantPaths(this.#model, grant, attributes, this.#rulesAbout(grant, attributes)).map(withNamesOfRule),
      ),
    ];
  }

  /** Only these of the grant's rules can allow the request. Many cells and namespaces ask the same of one role. */
  #rulesAbout(grant: Grant, attributes: Attributes): readonly PolicyRule[] {
    const rules = rulesOfGrant(this.#model, grant);
    if (attributes.path !== undefined) return rules;
    const known = this.#rulesByResource(rules);
    const key = `${attributes.group} ${attributes.resource} ${attributes.subresource}`;
    const about =
      known.get(key) ??
      rules.filter(({ apiGroups, resources }) => ruleAllows({ apiGroups, resources, verbs: ["*"] }, attributes));
    known.set(key, about);
    return about;
  }

  /** A RoleBinding can allow its own Namespace object. */
  #grantsFor(attributes: Attributes): Grant[] {
    const everywhere = this.#grants.get("") ?? [];
    if (attributes.path !== undefined) return everywhere;
    if (attributes.namespace !== "") return [...everywhere, ...(this.#grants.get(attributes.namespace) ?? [])];
    return resourceId(attributes.group, attributes.resource) === NAMESPACES
      ? [...this.#grants.values()].flat()
      : everywhere;
  }

  #nodePaths(attributes: ResourceAttributes): Path[] {
    if (!this.#node || !this.#model.nodeAuthorizer.ruleFor(attributes)) return [];
    const id = resourceId(attributes.group, attributes.resource);
    const edges = (this.#edges.get(attributes.namespace) ?? []).filter(({ resource }) => resource === id);
    return pathsAmong(this.#model, attributes, this.#node, edges).map(({ path }) => path);
  }
}

function hasNodeRule(model: AccessModel, target: RowTarget): boolean {
  const attributes = attributesFor(target, "", NODE_LEASE_NAMESPACE);
  return attributes.path === undefined && model.nodeAuthorizer.ruleFor(attributes) !== undefined;
}

/** A rule for the name "" allows a request that has no name, but it is still limited to names. */
function withNamesOfRule(path: Path): Path {
  const names = path.by === "rbac" && !path.names ? path.rule.resourceNames : undefined;
  return names?.length ? { ...path, names } : path;
}
