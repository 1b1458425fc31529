// Binding a role that one does not hold. The namespace "" stands for ClusterRoleBindings.
import type { ObjectName } from "../../../authz/evidence.ts";
import { uncovered } from "../../../authz/rbac/coverage.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  EVERYTHING,
  type PolicyRule,
  ROLE_BINDINGS,
  ROLES,
} from "../../../model/types/rbac.ts";
import { nameOf } from "../../shared/access-model.ts";
import { type Ask, roleOf } from "../held-permissions.ts";
import { ask, CHANGE, type Move, mayCreate, type Position, type Way } from "../move.ts";
import type { Need } from "../steps.ts";

export function* bindRoles(position: Position, namespace: string): Iterable<Move> {
  const roles = bindableRoles(position, namespace);
  if (roles.length === 0) return;
  for (const role of roles) {
    const needs = mayBind(position, namespace, role);
    if (needs) yield* rightsOf(position, { kind: "bind", needs, through: role }, namespace, role);
  }
  const resource = bindingsIn(namespace);
  for (const binding of position.targets.objectsIn(resource, namespace)) {
    const role = roleOf(binding);
    const needs = position.powers.may([
      ask(CHANGE, resource, namespace, binding.metadata.name),
      bindAsk(namespace, role),
    ]);
    if (needs) yield* rightsOf(position, { kind: "bind", needs, through: nameOf(binding) }, namespace, role);
  }
}

/** In a new binding. */
export function mayBind({ powers }: Position, namespace: string, role: ObjectName): Need[] | undefined {
  return mayCreate(powers, { resource: bindingsIn(namespace), namespace, also: () => [bindAsk(namespace, role)] });
}

export function bindingsIn(namespace: string): typeof ROLE_BINDINGS {
  return namespace === "" ? CLUSTER_ROLE_BINDINGS : ROLE_BINDINGS;
}

export function resourceOf({ kind }: Pick<ObjectName, "kind">): typeof ROLES {
  return kind === "Role" ? ROLES : CLUSTER_ROLES;
}

/** Every verb on every resource. The URLs can then be had by binding. */
export function coversEverything(rules: readonly PolicyRule[]): boolean {
  const forAnyVerb = rules.filter(({ verbs }) => verbs?.includes("*"));
  return forAnyVerb.length > 0 && [...uncovered(forAnyVerb, EVERYTHING.slice(0, 1))].length === 0;
}

function bindableRoles({ targets, powers }: Position, namespace: string): ObjectName[] {
  const named = (kind: string): (string | undefined)[] => powers.names(ask(["bind"], resourceOf({ kind }), namespace));
  const clusterRoles = named("ClusterRole").map((name = "cluster-admin") => ({
    kind: "ClusterRole",
    namespace: "",
    name,
  }));
  return [...clusterRoles, ...(named("Role").length > 0 ? targets.objectsIn(ROLES, namespace).map(nameOf) : [])];
}

function bindAsk(namespace: string, role: ObjectName): Ask {
  return ask(["bind"], resourceOf(role), namespace, role.name);
}

function* rightsOf({ targets, powers }: Position, way: Way, namespace: string, role: ObjectName): Iterable<Move> {
  const rules = targets.model.rbac.effectiveRules(role)?.rules;
  if (!rules?.length) return;
  // Binding a role that is held already still serves to bring its rights together with another identity's.
  const auxiliary = powers.holdingsIn(namespace).some((held) => held.rules === rules);
  yield { ...way, auxiliary, gain: { kind: "rights", namespace, role: coversEverything(rules) ? undefined : role } };
}
