// Moves that impersonate. One request names one user and any number of groups, and its sender must be allowed to
// impersonate them all.
// The rules are those of upstream's k8s.io/apiserver/pkg/endpoints/filters/impersonation.go.

import { firstOf } from "../../../base/collections.ts";
import { MASTERS, NODES_GROUP, nodeNameOf, nodeUsername, withImpliedGroups } from "../../../model/users.ts";
import { type Subject, subjectOf, userOf } from "../../shared/subjects.ts";
import { type Check, type HeldIdentity, rightsTest } from "../held-permissions.ts";
import { check, type Move, type SearchState } from "../move.ts";

const VERBS = ["impersonate"];
const impersonatesServiceAccounts = rightsTest([{ verbs: VERBS, resource: "serviceaccounts" }]);
/** A group can be impersonated only together with a user. This is that user, where any name will do. */
const SOMEBODY: Subject = { kind: "User", name: "somebody" };

export function* impersonate(state: SearchState): Iterable<Move> {
  const users = candidateUsers(state).filter((user) => tryImpersonating(state, user, user, []));
  const groups = candidateGroups(state);
  for (const name of groups) {
    const move = firstOf(users, (user) => tryImpersonating(state, { kind: "Group", name }, user, [name]));
    if (move) yield move;
    if (move && name === MASTERS) return;
  }
  for (const user of users) {
    const node = nodeNameOf({ username: user.name, groups: [NODES_GROUP] });
    const asNode = node ? tryImpersonating(state, { kind: "Node", name: node }, user, [NODES_GROUP]) : undefined;
    const alone = tryImpersonating(state, user, user, []);
    if (asNode) yield asNode;
    if (alone) yield { ...alone, auxiliary: user === SOMEBODY || Boolean(node) };
    if (groups.length > 0) yield* withAllGroups(state, user, groups);
  }
}

/** Impersonates the user and all allowed groups at once, since a later request may need a permission of each. */
function* withAllGroups(state: SearchState, user: Subject, groups: readonly string[]): Iterable<Move> {
  for (const sender of state.permissions.candidates(userCheck(user)).filter(hasCredential)) {
    const allowed = groups.filter((name) => state.permissions.mayAs(sender, [groupCheck(name)]));
    const move = allowed.length > 0 && tryImpersonating(state, user, user, allowed);
    if (move) yield { ...move, auxiliary: true };
  }
}

/** The move that gains `subject` by impersonating the user `as` with these groups, if that is allowed. */
function tryImpersonating(
  { permissions }: SearchState,
  subject: Subject,
  as: Subject,
  groups: readonly string[],
): Move | undefined {
  const needs = permissions.may([userCheck(as), ...groups.map(groupCheck)], hasCredential);
  if (!needs) return undefined;
  const user = withImpliedGroups(userOf(as).username, groups);
  return { kind: "impersonate", needs, gain: { kind: "identity", holder: subject, user, impersonated: true } };
}

function candidateUsers({ cluster, permissions }: SearchState): Subject[] {
  const names = permissions.names(check(VERBS, "users", ""));
  const unbound = names.includes(undefined) ? cluster.nodes.map(nodeUsername) : [];
  const named = [...names, ...unbound].flatMap((name) => (name ? subjectOf({ kind: "User", name }) : []));
  // The `edit` role impersonates within one namespace. That must not cost a look at every subject of the cluster.
  const namespaces = permissions.namespacesWhere(impersonatesServiceAccounts);
  const serviceAccounts = cluster
    .namespacesAmong(namespaces)
    .flatMap((namespace) =>
      permissions
        .names(check(VERBS, "serviceaccounts", namespace))
        .flatMap((name): Subject[] =>
          name ? [{ kind: "ServiceAccount", namespace: namespace || "default", name }] : [],
        ),
    );
  const accountsIn = (namespace: string): Subject[] =>
    cluster.serviceAccountsIn(namespace).map((name) => ({ kind: "ServiceAccount", namespace, name }));
  const isWide = names.length > 0 || namespaces.has("");
  const known = (isWide ? [...cluster.subjects.values()] : [...namespaces].flatMap(accountsIn)).filter((subject) =>
    subject.kind === "ServiceAccount"
      ? namespaces.has("") || namespaces.has(subject.namespace)
      : subject.kind !== "Group" && names.length > 0,
  );
  return [SOMEBODY, ...named, ...known, ...serviceAccounts];
}

/** The groups worth trying. Permission for every group includes system:masters, which ends the search. */
function candidateGroups({ permissions }: SearchState): string[] {
  return permissions.names(check(VERBS, "groups", "")).flatMap((name) => (name ?? MASTERS) || []);
}

function userCheck(user: Subject): Check {
  return user.kind === "ServiceAccount"
    ? check(VERBS, "serviceaccounts", user.namespace, user.name)
    : check(VERBS, "users", "", user.name);
}

function groupCheck(name: string): Check {
  return check(VERBS, "groups", "", name);
}

/** Impersonation does not chain: only an identity with a credential of its own can impersonate. */
function hasCredential({ impersonated }: HeldIdentity): boolean {
  return !impersonated;
}
