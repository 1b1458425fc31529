// One subject's grants and ties, arranged so that the many cells of a matrix are each quick to fill.

import type { Tie } from "../../authz/node/edges.ts";
import { nodeRuleFor } from "../../authz/node/node-rules.ts";
import type { Grant } from "../../authz/rbac/grants.ts";
import { grouped } from "../../base/collections.ts";
import type { Attributes, ResourceAttributes } from "../../model/attributes.ts";
import { resourceId } from "../../model/objects.ts";
import { NAMESPACES } from "../../model/types/core.ts";
import { EVERYTHING, type PolicyRule } from "../../model/types/rbac.ts";
import { NODE_LEASE_NAMESPACE } from "../../model/types/storage.ts";
import { MASTERS, nodeNameOf, type UserInfo } from "../../model/users.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { pathsAmong } from "../shared/node-paths.ts";
import { grantPaths, grantsOfUser, type Path, rulesOfGrant } from "../shared/paths.ts";
import { actionOn, type RowTarget, targetsOfType } from "./targets.ts";

export class Holdings {
  readonly #model: AccessModel;
  readonly #isMaster: boolean;
  readonly #node: string | undefined;
  /** Both by namespace. */
  readonly #grants: Map<string, Grant[]>;
  readonly #ties: Map<string, Tie[]>;
  readonly #nodeTargets: readonly RowTarget[];

  constructor(model: AccessModel, user: UserInfo) {
    this.#model = model;
    this.#isMaster = user.groups.includes(MASTERS);
    this.#node = nodeNameOf(user);
    this.#grants = grouped(grantsOfUser(model, user), ({ binding }) => binding.namespace);
    const types = this.#node ? model.types : [];
    const ties = [...new Set(types.map(({ id }) => id))].flatMap((id) =>
      [...model.ties.allTo(id)].filter(({ node }) => node === this.#node),
    );
    this.#ties = grouped(ties, ({ namespace }) => namespace);
    this.#nodeTargets = types.flatMap(targetsOfType).filter(hasNodeRule);
  }

  /** "" and then, sorted, those in which the subject has something of that namespace's own. */
  namespaces(): string[] {
    const ofNode = this.#node ? [NODE_LEASE_NAMESPACE, ...this.#ties.keys()] : [];
    return [...new Set(["", ...this.#grants.keys(), ...ofNode])].sort();
  }

  /** What is bound in exactly this namespace, or with "" in the whole cluster. */
  rulesIn(namespace: string): PolicyRule[] {
    const bound = (this.#grants.get(namespace) ?? []).flatMap((grant) => rulesOfGrant(this.#model, grant));
    return this.#isMaster && namespace === "" ? [...EVERYTHING, ...bound] : bound;
  }

  /** What the Node authorizer could allow. Empty for anybody but a node. */
  get nodeTargets(): readonly RowTarget[] {
    return this.#nodeTargets;
  }

  /** Every way in which a request without a name is allowed, or would be with one. */
  pathsTo(action: Attributes): Path[] {
    return [
      ...(this.#isMaster ? [{ by: "masters" } as const] : []),
      ...(action.path === undefined ? this.#nodePaths(action) : []),
      ...this.#grantsFor(action).flatMap((grant) => grantPaths(this.#model, grant, action).map(withNamesOfRule)),
    ];
  }

  /** A RoleBinding can allow its own Namespace object. */
  #grantsFor(action: Attributes): Grant[] {
    const everywhere = this.#grants.get("") ?? [];
    if (action.path !== undefined) return everywhere;
    if (action.namespace !== "") return [...everywhere, ...(this.#grants.get(action.namespace) ?? [])];
    return resourceId(action.group, action.resource) === NAMESPACES ? [...this.#grants.values()].flat() : everywhere;
  }

  #nodePaths(action: ResourceAttributes): Path[] {
    if (!this.#node || !nodeRuleFor(action)) return [];
    const id = resourceId(action.group, action.resource);
    const ties = (this.#ties.get(action.namespace) ?? []).filter(({ resource }) => resource === id);
    return pathsAmong(this.#model, action, this.#node, ties).map(({ path }) => path);
  }
}

function hasNodeRule(target: RowTarget): boolean {
  const action = actionOn(target, "", NODE_LEASE_NAMESPACE);
  return action.path === undefined && nodeRuleFor(action) !== undefined;
}

/** A rule for the name "" allows a request without a name, and still not every name. */
function withNamesOfRule(path: Path): Path {
  const names = path.by === "rbac" && !path.names ? path.rule.resourceNames : undefined;
  return names?.length ? { ...path, names } : path;
}
