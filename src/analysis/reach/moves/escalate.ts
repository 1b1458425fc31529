// Writing every right into a role. That gains them wherever the role is bound to an identity held, or can be.
import type { ObjectName } from "../../../authz/evidence.ts";
import { firstOf } from "../../../base/collections.ts";
import type { Role } from "../../../model/types/rbac.ts";
import type { Ask } from "../held-permissions.ts";
import { ask, CHANGE, type Move, mayCreate, type Position, type Way } from "../move.ts";
import type { Need } from "../steps.ts";
import { bindingsIn, mayBind, resourceOf } from "./bind.ts";

/** The name for a role, where any will do. */
const NEW_ROLE = "new-role";

export function* escalateRoles(position: Position, namespace: string): Iterable<Move> {
  const roles = escalatableRoles(position, namespace);
  if (roles.length === 0) return;
  const way = heldRole(position, namespace, roles) ?? firstOf(roles, (role) => boundAnew(position, namespace, role));
  if (way) yield { ...way, gain: { kind: "rights", namespace } };
}

/** The roles that rights name, which need not exist. For a right without names, a new one and those it could write. */
function escalatableRoles({ powers }: Position, namespace: string): ObjectName[] {
  return (namespace === "" ? ["ClusterRole"] : ["Role", "ClusterRole"]).flatMap((kind) => {
    const home = kind === "Role" ? namespace : "";
    const resource = resourceOf({ kind });
    const names = powers.names(ask(["escalate"], resource, home));
    if (names.length === 0) return [];
    const further = [...powers.names(ask(CHANGE, resource, home)), ...powers.names(ask(["bind"], resource, namespace))];
    return [...new Set([...names, ...further])].map((name) => ({ kind, namespace: home, name: name || NEW_ROLE }));
  });
}

function heldRole(position: Position, namespace: string, writable: readonly ObjectName[]): Way | undefined {
  return firstOf(position.powers.holdingsIn(namespace), ({ role, actors, step }): Way | undefined => {
    if (!role) return undefined;
    const needs = mayFill(position, role) ?? mayFeed(position, role, writable);
    return needs && { kind: "escalate", needs, through: role, uses: step ?? actors[0]?.since };
  });
}

/** An aggregating role takes the rules of any ClusterRole that has the labels. */
function mayFeed(position: Position, role: ObjectName, writable: readonly ObjectName[]): Need[] | undefined {
  if (!(position.targets.model.find(role)?.object as Role | undefined)?.aggregationRule) return undefined;
  return firstOf(writable, (source) => (source.kind === "ClusterRole" ? mayFill(position, source) : undefined));
}

/** Anybody who may create a binding may bind a role while it is empty, and fill it afterwards. */
function boundAnew(position: Position, namespace: string, named: ObjectName): Way | undefined {
  const { targets, powers } = position;
  const binding = mayCreate(powers, { resource: bindingsIn(namespace), namespace });
  if (!binding) return undefined;
  const existing = named.name === NEW_ROLE ? targets.objectsIn(resourceOf(named), named.namespace) : [];
  const roles = [named, ...existing.map(({ metadata: { name = "" } }) => ({ ...named, name }))];
  return firstOf(roles, (role): Way | undefined => {
    const there = targets.model.find(role) ? [] : mayCreate(powers, { ...role, resource: resourceOf(role) });
    const needs =
      all(there, binding, mayChange(position, role)) ??
      all(mayFill(position, role), mayBind(position, namespace, role));
    return needs && { kind: "escalate", needs, through: role };
  });
}

function mayFill(position: Position, role: ObjectName): Need[] | undefined {
  if (position.targets.model.find(role)) return mayChange(position, role);
  const creation = { ...role, resource: resourceOf(role) };
  const also = (name: string): Ask[] => [escalateAsk({ ...role, name })];
  return (
    mayCreate(position.powers, { ...creation, also }) ??
    all(mayCreate(position.powers, creation), mayChange(position, role))
  );
}

function mayChange({ powers }: Position, role: ObjectName): Need[] | undefined {
  return powers.may([ask(CHANGE, resourceOf(role), role.namespace, role.name), escalateAsk(role)]);
}

function escalateAsk(role: ObjectName): Ask {
  return ask(["escalate"], resourceOf(role), role.namespace, role.name);
}

function all(...requests: (Need[] | undefined)[]): Need[] | undefined {
  return requests.every((needs) => needs !== undefined) ? requests.flat() : undefined;
}
