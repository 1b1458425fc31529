// Moves that use the `escalate` verb to write every permission into a role. That gains them wherever the role is bound
// to a held identity, or can be bound to one.
// The check that this bypasses is upstream's k8s.io/kubernetes/pkg/registry/rbac/role/policybased.
import type { ObjectName } from "../../../authz/evidence.ts";
import { firstOf } from "../../../base/collections.ts";
import type { Role } from "../../../model/types/rbac.ts";
import { objectText } from "../../shared/rule-text.ts";
import type { Check } from "../held-permissions.ts";
import { check, type Move, mayCreate, type SearchState, type Technique, UPDATE_VERBS } from "../move.ts";
import type { Need, StepKind } from "../steps.ts";
import { bindingsIn, mayBind, resourceOf, roleRefTo } from "./bind.ts";
import { attemptCreate, attemptDelete, attemptUpdate } from "./writes.ts";

/** The name for a role, where any will do. */
const NEW_ROLE = "new-role";

export function* escalateRoles(state: SearchState, namespace: string): Iterable<Move> {
  const roles = escalatableRoles(state, namespace);
  if (roles.length === 0) return;
  const technique =
    escalateBoundRole(state, namespace, roles) ?? firstOf(roles, (role) => bindThenEscalate(state, namespace, role));
  if (technique) yield { ...technique, gain: { kind: "rights", namespace } };
}

/**
 * The roles that `escalate` names, which need not exist. If it is not limited to names: a new role, and those that can
 * be changed or bound.
 */
function escalatableRoles({ permissions }: SearchState, namespace: string): ObjectName[] {
  return (namespace === "" ? ["ClusterRole"] : ["Role", "ClusterRole"]).flatMap((kind) => {
    const roleNamespace = kind === "Role" ? namespace : "";
    const resource = resourceOf({ kind });
    const names = permissions.names(check(["escalate"], resource, roleNamespace));
    if (names.length === 0) return [];
    const further = [
      ...permissions.names(check(UPDATE_VERBS, resource, roleNamespace)),
      ...permissions.names(check(["bind"], resource, namespace)),
    ];
    return [...new Set([...names, ...further])].map((name) => ({
      kind,
      namespace: roleNamespace,
      name: name || NEW_ROLE,
    }));
  });
}

/** Escalates a role that is already bound to a held identity. */
function escalateBoundRole(
  state: SearchState,
  namespace: string,
  writable: readonly ObjectName[],
): Technique | undefined {
  return firstOf(state.permissions.boundRulesIn(namespace), ({ role, identities, step }): Technique | undefined => {
    if (!role) return undefined;
    const needs = mayWriteAnyRules(state, role) ?? mayAggregateInto(state, role, writable);
    return needs && { kind: "escalate", needs, through: role, uses: step ?? identities[0]?.since };
  });
}

/**
 * An aggregating role takes the rules of any ClusterRole that has the labels, so writing such a ClusterRole is enough.
 */
function mayAggregateInto(state: SearchState, role: ObjectName, writable: readonly ObjectName[]): Need[] | undefined {
  if (!(state.cluster.model.find(role)?.object as Role | undefined)?.aggregationRule) return undefined;
  return firstOf(writable, (source) => (source.kind === "ClusterRole" ? mayWriteAnyRules(state, source) : undefined));
}

/** Anybody who may create a binding may bind a role while it is empty, and fill it afterwards. */
function bindThenEscalate(state: SearchState, namespace: string, named: ObjectName): Technique | undefined {
  const { cluster, permissions } = state;
  if (!mayCreate(permissions, { resource: bindingsIn(namespace), namespace })) return undefined;
  const existing = named.name === NEW_ROLE ? cluster.objectsIn(resourceOf(named), named.namespace) : [];
  const roles = [named, ...existing.map(({ metadata: { name = "" } }) => ({ ...named, name }))];
  return firstOf(roles, (role): Technique | undefined => {
    const filling = mayEscalateExisting(state, role);
    const emptyBinding = { resource: bindingsIn(namespace), namespace, fields: roleRefTo(role) };
    const needs =
      (filling &&
        allAllowed(
          cluster.model.find(role) ? [] : mayCreateRole(state, role),
          attemptCreate(state, "escalate", emptyBinding),
          filling,
        )) ??
      allAllowed(mayWriteAnyRules(state, role), mayBind(state, "escalate", namespace, role));
    return needs && { kind: "escalate", needs, through: role };
  });
}

/** Checks whether any rules at all can be written into the role, creating it if it does not exist. */
function mayWriteAnyRules(state: SearchState, role: ObjectName): Need[] | undefined {
  const create = (): Need[] | undefined => mayCreateRole(state, role, (name) => [escalateCheck({ ...role, name })]);
  if (state.cluster.model.find(role))
    return mayEscalateExisting(state, role) ?? mayReplaceRole(state, "escalate", role, create);
  const atOnce = create();
  const filling = atOnce ? undefined : mayEscalateExisting(state, role);
  return atOnce ?? (filling && allAllowed(mayCreateRole(state, role), filling));
}

/** Deletes a role and creates it anew, which its bindings outlast. The creation cannot rest on that very role. */
export function mayReplaceRole(
  state: SearchState,
  kind: StepKind,
  role: ObjectName,
  create: () => Need[] | undefined,
): Need[] | undefined {
  const deletion = attemptDelete(state, kind, role, resourceOf(role));
  const creation = deletion && create();
  const isLost = ({ evidence }: Need): boolean =>
    evidence.by === "rbac" && objectText(evidence.role) === objectText(role);
  return creation?.some(isLost) ? undefined : allAllowed(deletion, creation);
}

function mayCreateRole(state: SearchState, role: ObjectName, also?: (name: string) => Check[]): Need[] | undefined {
  const request = { resource: resourceOf(role), namespace: role.namespace, also };
  // A policy about names does not close the way while any name will do.
  const isAnyName = role.name === NEW_ROLE && mayCreate(state.permissions, { ...request, name: role.name });
  return attemptCreate(state, "escalate", { ...request, name: isAnyName ? undefined : role.name });
}

/** The rules are left to the attacker: where a policy refuses stars, a list of verbs and resources does as well. */
function mayEscalateExisting(state: SearchState, role: ObjectName): Need[] | undefined {
  return attemptUpdate(state, "escalate", role, { resource: resourceOf(role), also: () => [escalateCheck(role)] });
}

function escalateCheck(role: ObjectName): Check {
  return check(["escalate"], resourceOf(role), role.namespace, role.name);
}

/** Joins the needs of several requests. Undefined unless every one of them is allowed. */
function allAllowed(...requests: (Need[] | undefined)[]): Need[] | undefined {
  return requests.every((needs) => needs !== undefined) ? requests.flat() : undefined;
}
