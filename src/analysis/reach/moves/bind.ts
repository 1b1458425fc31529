// Moves that use the `bind` verb to bind a role whose permissions the attacker does not hold. The namespace "" stands
// for ClusterRoleBindings.
// The check that this bypasses is upstream's k8s.io/kubernetes/pkg/registry/rbac/rolebinding/policybased.

import type { ObjectName } from "../../../authz/evidence.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../../model/types/rbac.ts";
import { nameOf, roleOf } from "../../shared/access-model.ts";
import { coversEverything } from "../../shared/paths.ts";
import type { Check } from "../held-permissions.ts";
import { check, type Move, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import type { Need } from "../steps.ts";

export function* bindRoles(state: SearchState, namespace: string): Iterable<Move> {
  const roles = bindableRoles(state, namespace);
  if (roles.length === 0) return;
  for (const role of roles) {
    const needs = mayBind(state, namespace, role);
    if (needs) yield* gainRole(state, { kind: "bind", needs, through: role }, namespace, role);
  }
  const resource = bindingsIn(namespace);
  for (const binding of state.cluster.objectsIn(resource, namespace)) {
    const role = roleOf(binding);
    const needs = state.permissions.may([
      check(UPDATE_VERBS, resource, namespace, binding.metadata.name),
      bindCheck(namespace, role),
    ]);
    if (needs) yield* gainRole(state, { kind: "bind", needs, through: nameOf(binding) }, namespace, role);
  }
}

/** Checks whether the role can be bound in a new binding. */
export function mayBind({ permissions }: SearchState, namespace: string, role: ObjectName): Need[] | undefined {
  return mayCreate(permissions, {
    resource: bindingsIn(namespace),
    namespace,
    also: () => [bindCheck(namespace, role)],
  });
}

export function bindingsIn(namespace: string): typeof ROLE_BINDINGS {
  return namespace === "" ? CLUSTER_ROLE_BINDINGS : ROLE_BINDINGS;
}

export function resourceOf({ kind }: Pick<ObjectName, "kind">): typeof ROLES {
  return kind === "Role" ? ROLES : CLUSTER_ROLES;
}

function bindableRoles({ cluster, permissions }: SearchState, namespace: string): ObjectName[] {
  const named = (kind: string): (string | undefined)[] =>
    permissions.names(check(["bind"], resourceOf({ kind }), namespace));
  const clusterRoles = named("ClusterRole").map((name = "cluster-admin") => ({
    kind: "ClusterRole",
    namespace: "",
    name,
  }));
  return [...clusterRoles, ...(named("Role").length > 0 ? cluster.objectsIn(ROLES, namespace).map(nameOf) : [])];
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
