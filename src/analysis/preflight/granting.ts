// What an installer lacks to get its roles and bindings past RBAC's privilege escalation check.
import { coverageCost, uncoveredRules } from "../../authz/rbac/coverage.ts";
import { bindingEscalationCheck, MAX_COVERAGE_COST, roleEscalationCheck } from "../../authz/rbac/escalation-check.ts";
import { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { ResourceAttributes } from "../../model/attributes.ts";
import {
  CLUSTER_ROLES,
  type PolicyRule,
  RBAC_GROUP,
  ROLES,
  type Role,
  type RoleBinding,
} from "../../model/types/rbac.ts";
import type { UserInfo } from "../../model/users.ts";
import { MemoryCluster } from "../../store/memory-cluster.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { objectText } from "../shared/rule-text.ts";
import { permissionFor, type ScopedRule } from "../shared/scoped-rules.ts";
import type { Destination, InstallMethod } from "./objects.ts";

export interface GrantingGap {
  readonly reason: "hold" | "escalate" | "bind";
  readonly permissions: readonly ScopedRule[];
  readonly caution?: string;
}

/**
 * Follows an install, object by object. Holding a role's rules is preferred to `escalate`, which allows any rules at
 * all. `bind` on one name is preferred to holding that role's rules, since it gives nothing until it is used.
 */
export class GrantingWalk {
  readonly #model: AccessModel;
  readonly #user: UserInfo;
  readonly #method: InstallMethod;
  /** The roles as they are at this point of the install. */
  readonly #cluster = new MemoryCluster();
  readonly #roles = new RbacIndex(this.#cluster, { countStoredRules: true });
  /** The rules that the installer has been told to hold. */
  readonly #planned: ScopedRule[] = [];

  constructor(model: AccessModel, user: UserInfo, method: InstallMethod) {
    this.#model = model;
    this.#user = user;
    this.#method = method;
    for (const id of [ROLES, CLUSTER_ROLES]) for (const role of model.all(id)) this.#cluster.put(id, role);
  }

  gapAt(destination: Destination): GrantingGap | undefined {
    if (destination.group !== RBAC_GROUP || destination.guessed) return undefined;
    return destination.kind.endsWith("Binding") ? this.#bindingGap(destination) : this.#roleGap(destination);
  }

  #roleGap(destination: Destination): GrantingGap | undefined {
    const { resource, namespace, name } = destination;
    const [id, role] = [namespace ? ROLES : CLUSTER_ROLES, destination.object as Role];
    const old = this.#cluster.get(id, namespace, name);
    this.#cluster.put(id, { ...role, metadata: { ...role.metadata, namespace } });
    const request = { resource, namespace, name: this.#method === "server-side" ? name : "" };
    const { bypassPermission, rules = [] } = roleEscalationCheck(role, old, request);
    const lacking = this.#may(bypassPermission) ? [] : this.#lacking(destination, rules);
    if (lacking.length === 0) return undefined;
    if (role.aggregationRule || old?.aggregationRule)
      return bypassGap(
        bypassPermission,
        `${objectText(destination)} aggregates, which takes escalate or every permission there is.`,
      );
    for (const rule of rules) this.#planned.push({ namespace, rule });
    return { reason: "hold", permissions: lacking.map((rule) => ({ namespace, rule })) };
  }

  #bindingGap(destination: Destination): GrantingGap | undefined {
    const binding = destination.object as RoleBinding;
    const granting = bindingEscalationCheck(this.#roles, binding, destination.namespace);
    if (!granting || this.#may(granting.bypassPermission)) return undefined;
    const { bypassPermission, rules } = granting;
    if (rules && this.#lacking(destination, rules).length === 0) return undefined;
    const role = `${binding.roleRef?.kind} ${bypassPermission.name}`;
    const why = rules ? "whose rules the identity does not hold" : "which does not exist at that point of the install";
    return bypassGap(bypassPermission, `${objectText(destination)} binds ${role}, ${why}.`);
  }

  #may(attributes: ResourceAttributes): boolean {
    return this.#model.decide({ user: this.#user, action: attributes }).decision === "allow";
  }

  #lacking({ namespace, file, line }: Destination, wanted: readonly PolicyRule[]): PolicyRule[] {
    const planned = this.#planned.filter((each) => each.namespace === "" || each.namespace === namespace);
    const held = [...this.#model.rbac.rulesFor(this.#user, namespace).rules, ...planned.map(({ rule }) => rule)];
    if (coverageCost(held, wanted) > MAX_COVERAGE_COST)
      throw new UsageError(`${file}:${line}: this role is too large to check for privilege escalation; split it`);
    return [...uncoveredRules(held, wanted)];
  }
}

function bypassGap(bypassPermission: ResourceAttributes, caution: string): GrantingGap {
  const permissions = [permissionFor(bypassPermission) ?? []].flat();
  return { reason: bypassPermission.verb === "bind" ? "bind" : "escalate", permissions, caution };
}
