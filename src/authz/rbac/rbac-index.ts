// The index of roles and bindings from which RBAC decides.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac/validation/rule.go.
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  type PolicyRule,
  ROLE_BINDINGS,
  ROLES,
  type Role,
} from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Change, Feed } from "../../store/cluster.ts";
import type { ObjectName } from "../evidence.ts";
import { TripleMap } from "../triple-map.ts";
import type { AggregationOptions, EffectiveRules } from "./aggregation.ts";
import { ClusterRoles } from "./cluster-roles.ts";
import { type Grant, Grants } from "./grants.ts";
import { RuleSet } from "./rule-set.ts";

/**
 * Roles and bindings as of the last write. A check reads only the caller's own bindings, however many
 * others have. The rules that it gives out are shared, and must not be changed.
 */
export class RbacIndex {
  /** By kind, namespace and name. */
  readonly #roles = new TripleMap<EffectiveRules>();
  readonly #clusterRoles: ClusterRoles;
  readonly #grants = new Grants("RoleBinding");
  readonly #clusterGrants = new Grants("ClusterRoleBinding");

  constructor(feed: Feed, options: AggregationOptions = {}) {
    this.#clusterRoles = new ClusterRoles(options);
    feed.follow(ROLES, (change) => this.#updateRole(change));
    feed.follow(CLUSTER_ROLES, ({ name, after }) => this.#clusterRoles.update(name, after));
    feed.follow(ROLE_BINDINGS, (change) => this.#grants.update(change));
    feed.follow(CLUSTER_ROLE_BINDINGS, (change) => this.#clusterGrants.update(change));
  }

  /** The number of entries held. It is zero when no role or binding is left. */
  get size(): number {
    return this.#roles.size + this.#clusterRoles.size + this.#grants.size + this.#clusterGrants.size;
  }

  /** What a role grants now, or undefined if it does not exist. For a ClusterRole the namespace plays no part. */
  roleRules(kind: "Role" | "ClusterRole", namespace: string, name: string): readonly PolicyRule[] | undefined {
    return this.effectiveRules({ kind, namespace, name })?.rules;
  }

  /** The rules of each of the user's bindings, not merged. With the namespace "", of ClusterRoleBindings alone. */
  rulesFor(user: UserInfo, namespace: string): { rules: PolicyRule[]; missingRoles: ObjectName[] } {
    const roles = this.boundRoles(user, namespace);
    return {
      rules: roles.flatMap((role) => this.effectiveRules(role)?.rules ?? []),
      missingRoles: roles.filter((role) => !this.effectiveRules(role)),
    };
  }

  /** The role of each of the user's bindings. */
  boundRoles(user: UserInfo, namespace: string): ObjectName[] {
    const roleByBinding = new Map<ObjectName, ObjectName>();
    this.findGrant(user, namespace, ({ binding, role }) => void roleByBinding.set(binding, role));
    return [...roleByBinding.values()];
  }

  /** Each role that the user holds, once. */
  heldRoles(user: UserInfo, namespace: string): Set<RuleSet> {
    const held = new Set<RuleSet>();
    this.findGrantByRole(user, namespace, ({ role }) => {
      const rules = this.effectiveRules(role);
      if (rules) held.add(rules);
    });
    return held;
  }

  /** As `findGrant`, but a role that is bound to a subject many times is visited once. */
  findGrantByRole<T>(user: UserInfo, namespace: string, visit: (grant: Grant) => T | undefined): T | undefined {
    const found = this.#clusterGrants.findByRole(user, "", visit);
    return namespace === "" ? found : (found ?? this.#grants.findByRole(user, namespace, visit));
  }

  /** Visits the user's grants that hold in a namespace, the cluster-wide ones first, until a visit has a result. */
  findGrant<T>(user: UserInfo, namespace: string, visit: (grant: Grant) => T | undefined): T | undefined {
    const found = this.#clusterGrants.find(user, "", visit);
    return namespace === "" ? found : (found ?? this.#grants.find(user, namespace, visit));
  }

  /** Everybody's grants, the cluster-wide ones first. It reads every binding, so no decision uses it. */
  allGrants(): Grant[] {
    return [...this.#clusterGrants.all(), ...this.#grants.all()];
  }

  effectiveRules({ kind, namespace, name }: ObjectName): EffectiveRules | undefined {
    return kind === "ClusterRole" ? this.#clusterRoles.rulesOf(name) : this.#roles.get(kind, namespace, name);
  }

  /** A Role without a namespace is left out, or a ClusterRoleBinding could refer to it. */
  #updateRole({ namespace, name, after }: Change<Role>): void {
    if (after && namespace !== "") this.#roles.set("Role", namespace, name, new RuleSet(after.rules ?? []).prepare());
    else this.#roles.delete("Role", namespace, name);
  }
}
