// Moves that use the `bind` verb to bind a role whose permissions the attacker does not hold. The namespace "" stands
// for ClusterRoleBindings.
// The check that this bypasses is upstream's k8s.io/kubernetes/pkg/registry/rbac/rolebinding/policybased.

import type { ObjectName } from "../../../authz/evidence.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  RBAC_GROUP,
  ROLE_BINDINGS,
  ROLES,
  type RoleBinding,
} from "../../../model/types/rbac.ts";
import { nameOf, roleOf } from "../../shared/access-model.ts";
import { coversEverything } from "../../shared/paths.ts";
import type { Check } from "../held-permissions.ts";
import { check, type Move, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import type { Need, StepKind } from "../steps.ts";
import { attemptCreate, attemptUpdate } from "./writes.ts";

export function* bindRoles(state: SearchState, namespace: string): Iterable<Move> {
  const { cluster, permissions } = state;
  const named = (resource: string): (string | undefined)[] => permissions.names(check(["bind"], resource, namespace));
  const [clusterRoles, roles] = [named(CLUSTER_ROLES), named(ROLES)];
  if (clusterRoles.length + roles.length === 0) return;
  const bindable = clusterRoles.map((name = "cluster-admin") => ({ kind: "ClusterRole", namespace: "", name }));
  if (roles.length > 0) bindable.push(...cluster.objectsIn(ROLES, namespace).map(nameOf));
  const resource = bindingsIn(namespace);
  // Any ClusterRole may be bound, so cluster-admin is enough, unless a policy refuses that one.
  const anyRole = clusterRoles.includes(undefined) && mayCreate(permissions, { resource, namespace });
  if (anyRole && !mayBind(state, "bind", namespace, bindable[0] as ObjectName))
    bindable.push(...cluster.objectsIn(CLUSTER_ROLES, "").map(nameOf));
  for (const role of bindable) {
    const needs = mayBind(state, "bind", namespace, role);
    if (needs) yield* gainRole(state, { kind: "bind", needs, through: role }, namespace, role);
  }
  if (permissions.names(check(UPDATE_VERBS, resource, namespace)).length === 0) return;
  for (const binding of cluster.objectsIn(resource, namespace)) {
    const [role, through] = [roleOf(binding), nameOf(binding)];
    const request = { resource, also: () => [bindCheck(namespace, role)], fields: roleRefTo(role) };
    const needs = attemptUpdate(state, "bind", through, request);
    if (needs) yield* gainRole(state, { kind: "bind", needs, through }, namespace, role);
  }
}

/** Checks whether the role can be bound in a new binding. */
export function mayBind(state: SearchState, kind: StepKind, namespace: string, role: ObjectName): Need[] | undefined {
  return attemptCreate(state, kind, {
    resource: bindingsIn(namespace),
    namespace,
    also: () => [bindCheck(namespace, role)],
    fields: roleRefTo(role),
  });
}

/** The part of a binding that names its role. */
export function roleRefTo({ kind, name }: ObjectName): Pick<RoleBinding, "roleRef"> {
  return { roleRef: { apiGroup: RBAC_GROUP, kind, name } };
}

export function bindingsIn(namespace: string): typeof ROLE_BINDINGS {
  return namespace === "" ? CLUSTER_ROLE_BINDINGS : ROLE_BINDINGS;
}

export function resourceOf({ kind }: Pick<ObjectName, "kind">): typeof ROLES {
  return kind === "Role" ? ROLES : CLUSTER_ROLES;
}

function bindCheck(namespace: string, role: ObjectName): Check {
  return check(["bind"], resourceOf(role), namespace, role.name);
}

function* gainRole(
  { cluster, permissions }: SearchState,
  technique: Technique,
  namespace: string,
  role: ObjectName,
): Iterable<Move> {
  const rules = cluster.model.rbac.effectiveRules(role)?.rules;
  if (!rules?.length) return;
  // Binding a role that is already held is still useful: it joins its permissions with those of another identity.
  const auxiliary = permissions.boundRulesIn(namespace).some((held) => held.rules === rules);
  yield {
    ...technique,
    auxiliary,
    gain: { kind: "rights", namespace, role: coversEverything(rules) ? undefined : role },
  };
}
