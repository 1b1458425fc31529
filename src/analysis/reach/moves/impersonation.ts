// One request names one user and any number of groups, and its sender must be allowed them all.

import { firstOf } from "../../../base/collections.ts";
import { MASTERS, NODES_GROUP, nodeNameOf, nodeUsername, withImpliedGroups } from "../../../model/users.ts";
import { type Subject, subjectOf, userOf } from "../../shared/subjects.ts";
import { type Actor, type Ask, rightsTest } from "../held-permissions.ts";
import { ask, type Move, type Position } from "../move.ts";

const VERBS = ["impersonate"];
const impersonatesAccounts = rightsTest([{ verbs: VERBS, resource: "serviceaccounts" }]);
/** The user to go with a group, where any will do. */
const SOMEBODY: Subject = { kind: "User", name: "somebody" };

export function* impersonate(position: Position): Iterable<Move> {
  const users = candidateUsers(position).filter((user) => moveTo(position, user, user, []));
  const groups = candidateGroups(position);
  for (const name of groups) {
    const move = firstOf(users, (user) => moveTo(position, { kind: "Group", name }, user, [name]));
    if (move) yield move;
    if (move && name === MASTERS) return;
  }
  for (const user of users) {
    const node = nodeNameOf({ username: user.name, groups: [NODES_GROUP] });
    const asNode = node ? moveTo(position, { kind: "Node", name: node }, user, [NODES_GROUP]) : undefined;
    const alone = moveTo(position, user, user, []);
    if (asNode) yield asNode;
    if (alone) yield { ...alone, auxiliary: user === SOMEBODY || Boolean(node) };
    if (groups.length > 0) yield* withAllGroups(position, user, groups);
  }
}

/** A later request may need one right of the user and another of a group. */
function* withAllGroups(position: Position, user: Subject, groups: readonly string[]): Iterable<Move> {
  for (const sender of position.powers.candidates(userAsk(user)).filter(hasCredential)) {
    const allowed = groups.filter((name) => position.powers.mayAs(sender, [groupAsk(name)]));
    const move = allowed.length > 0 && moveTo(position, user, user, allowed);
    if (move) yield { ...move, auxiliary: true };
  }
}

function moveTo({ powers }: Position, holder: Subject, as: Subject, groups: readonly string[]): Move | undefined {
  const needs = powers.may([userAsk(as), ...groups.map(groupAsk)], hasCredential);
  if (!needs) return undefined;
  const user = withImpliedGroups(userOf(as).username, groups);
  return { kind: "impersonate", needs, gain: { kind: "identity", holder, user, impersonated: true } };
}

function candidateUsers({ targets, powers }: Position): Subject[] {
  const names = powers.names(ask(VERBS, "users", ""));
  const unbound = names.includes(undefined) ? targets.nodes.map(nodeUsername) : [];
  const named = [...names, ...unbound].flatMap((name) => (name ? subjectOf({ kind: "User", name }) : []));
  const accounts = ["", ...targets.namespaces].flatMap((namespace) =>
    powers
      .names(ask(VERBS, "serviceaccounts", namespace))
      .flatMap((name): Subject[] =>
        name ? [{ kind: "ServiceAccount", namespace: namespace || "default", name }] : [],
      ),
  );
  // The role `edit` impersonates in one namespace, which must not cost a question about everybody in the cluster.
  const places = powers.namespacesWhere(impersonatesAccounts);
  const known = [...targets.holders.values()].filter((holder) =>
    holder.kind === "ServiceAccount"
      ? places.has("") || places.has(holder.namespace)
      : holder.kind !== "Group" && names.length > 0,
  );
  return [SOMEBODY, ...named, ...known, ...accounts];
}

/** A right for any group includes system:masters, which ends the search. */
function candidateGroups({ powers }: Position): string[] {
  return powers.names(ask(VERBS, "groups", "")).flatMap((name) => (name ?? MASTERS) || []);
}

function userAsk(user: Subject): Ask {
  return user.kind === "ServiceAccount"
    ? ask(VERBS, "serviceaccounts", user.namespace, user.name)
    : ask(VERBS, "users", "", user.name);
}

function groupAsk(name: string): Ask {
  return ask(VERBS, "groups", "", name);
}

function hasCredential({ impersonated }: Actor): boolean {
  return !impersonated;
}
