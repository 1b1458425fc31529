// What each user has been allowed, and the roles that would allow just that.
import type { AccessModel } from "../analysis/access-model.ts";
import { smallestRoles } from "../analysis/smallest-roles.ts";
import type { Permission } from "../analysis/smallest-roles-rules.ts";
import { holderOf } from "../analysis/subjects.ts";
import { type Granting, grantingOfBinding, grantingOfRole } from "../authz/rbac/granting.ts";
import type { RbacIndex } from "../authz/rbac/rbac-index.ts";
import type { Action } from "../model/attributes.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  ROLE_BINDINGS,
  ROLES,
  type Role,
  type RoleBinding,
} from "../model/types/rbac.ts";
import { AUTHENTICATED } from "../model/users.ts";
import type { StoredWrite } from "../registry/call.ts";
import type { Decision } from "../server/gate.ts";

const ANYBODY = { username: "", groups: [AUTHENTICATED] };

export class Activity {
  readonly #needs = new Map<string, Map<string, Action | Permission>>();
  /** The users who were refused an `escalate` or a `bind`, each with that action. */
  readonly #unwaived = new Set<string>();

  noteDecision({ user, action, verdict, required }: Decision): void {
    if (verdict.decision === "allow") this.#add(user.username, action);
    else if (!required) this.#unwaived.add(waiverKey(user.username, action));
  }

  /** Whoever writes a role or binding without the waiver has relied on holding all that it grants. */
  noteWrite(write: StoredWrite, rbac: RbacIndex): void {
    const { username } = write.user;
    const granting = this.#unwaived.size > 0 ? grantingOf(write, rbac) : undefined;
    if (!granting || !this.#unwaived.has(waiverKey(username, granting.waiver))) return;
    const namespace = write.object?.metadata.namespace ?? "";
    for (const rule of granting.rules ?? []) this.#add(username, { namespace, rule: structuredClone(rule) });
  }

  /** Leaves out what the model gives to everybody. */
  smallestRoles(model: AccessModel, username: string): (Role | RoleBinding)[] {
    const needs = [...(this.#needs.get(username)?.values() ?? [])].filter(
      (need) => "rule" in need || model.decide({ user: ANYBODY, action: need }).decision !== "allow",
    );
    return structuredClone(smallestRoles(needs, holderOf({ kind: "User", name: username })).objects);
  }

  #add(username: string, need: Action | Permission): void {
    const needs = this.#needs.get(username) ?? new Map<string, Action | Permission>();
    this.#needs.set(username, needs.set(JSON.stringify(need), need));
  }
}

/** Without the name, which the check of a create does not know. */
function waiverKey(username: string, action: Action): string {
  return JSON.stringify([username, action.verb, action.path ?? [action.resource, action.namespace]]);
}

function grantingOf({ resource, old, object }: StoredWrite, rbac: RbacIndex): Granting | undefined {
  if (!object) return undefined;
  const { namespace = "", name = "" } = object.metadata;
  if (resource === ROLE_BINDINGS || resource === CLUSTER_ROLE_BINDINGS)
    return grantingOfBinding(rbac, object, namespace);
  if (resource !== ROLES && resource !== CLUSTER_ROLES) return undefined;
  return grantingOfRole(object, old, { resource: resource === ROLES ? "roles" : "clusterroles", namespace, name });
}
