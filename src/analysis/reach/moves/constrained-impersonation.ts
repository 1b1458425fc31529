// Moves that impersonate for some requests only, as Kubernetes allows from 1.36. The caller needs `impersonate:MODE` on
// the identity, which is checked here, and `impersonate-on:MODE:VERB` on each request, which `HeldPermissions` checks.
// The rules are those of upstream's k8s.io/apiserver/pkg/endpoints/filters/impersonation.
import { MASTERS, NODES_GROUP, nodeNameOf, type UserInfo, withImpliedGroups } from "../../../model/users.ts";
import { IDENTITY_GROUP, IDENTITY_RESOURCES, IDENTITY_VERBS } from "../../shared/constrained-impersonation.ts";
import { type Subject, subjectOf, userOf } from "../../shared/subjects.ts";
import { type Check, type HeldIdentity, rightsTest } from "../held-permissions.ts";
import { check, type Move, type SearchState } from "../move.ts";

const UNVERIFIED = "constrained impersonation works as upstream's source says; no real server has confirmed it";
const impersonates = rightsTest(
  IDENTITY_RESOURCES.map((resource) => ({ verbs: IDENTITY_VERBS, resource: `${resource}.${IDENTITY_GROUP}` })),
);

/** Somebody to impersonate, with the checks on the identity that the mode makes. */
interface Target {
  readonly mode: string;
  readonly holder: Subject;
  readonly user: UserInfo;
  readonly checks: readonly Check[];
  readonly auxiliary?: boolean;
}

export function* impersonateConstrained(state: SearchState): Iterable<Move> {
  const { cluster, permissions } = state;
  if (!cluster.model.hasFeature("ConstrainedImpersonation")) return;
  const bound = [...permissions.namespacesWhere(impersonates)].flatMap((scope) => permissions.boundRulesIn(scope));
  for (const caller of new Set(bound.flatMap(({ rules, identities }) => (impersonates(rules) ? identities : [])))) {
    if (caller.impersonated) continue;
    const verbs = permissions.boundTo(caller).flatMap(({ rules }) => rules.flatMap((rule) => rule.verbs ?? []));
    for (const { mode, holder, user, checks, auxiliary } of [...users(state, caller), ...machines(state, caller)]) {
      if (!verbs.some((verb) => verb === "*" || verb.startsWith(`impersonate-on:${mode}:`))) continue;
      const needs = permissions.mayAs(caller, checks);
      const constrained = { mode, user };
      const gain = { kind: "identity", holder, user: caller.user, impersonated: true, constrained } as const;
      if (needs) yield { kind: "impersonate", needs, gain, auxiliary, assumes: UNVERIFIED };
    }
  }
}

/** The mode `user-info` is for users who are neither nodes nor ServiceAccounts, in any group but system:masters. */
function* users({ cluster, permissions }: SearchState, caller: HeldIdentity): Iterable<Target> {
  const mode = "user-info";
  const allowed = (resource: string, kind: string, ...spare: string[]): string[] => {
    const bound = [...cluster.subjects.values()].flatMap((subject) => (subject.kind === kind ? subject.name : []));
    const names = permissions.names(identityCheck(mode, resource)).flatMap((name) => name ?? [...spare, ...bound]);
    return [...new Set(names)].filter(
      (name) => name && permissions.mayAs(caller, [identityCheck(mode, resource, name)]),
    );
  };
  const groups = allowed("groups", "Group").filter((name) => name !== MASTERS);
  for (const [index, name] of allowed("users", "User", "somebody").filter(isPlainUser).entries()) {
    const user = identityCheck(mode, "users", name);
    const holder = { kind: "User", name } as const;
    yield { mode, holder, user: userOf(holder), checks: [user] };
    // A later request may need a permission of the user's and one of a group's.
    const withGroups = [user, ...groups.map((group) => identityCheck(mode, "groups", group))];
    if (groups.length > 0)
      yield { mode, holder, user: withImpliedGroups(name, groups), checks: withGroups, auxiliary: true };
    // The groups are the same beside every user, so one user shows them.
    for (const group of index === 0 ? groups : []) {
      const checks = [user, identityCheck(mode, "groups", group)];
      yield { mode, holder: { kind: "Group", name: group }, user: withImpliedGroups(name, [group]), checks };
    }
  }
}

function* machines(state: SearchState, caller: HeldIdentity): Iterable<Target> {
  const target = (mode: string, holder: Subject, resource: string, name: string, namespace = ""): Target => ({
    mode,
    holder,
    user: userOf(holder),
    checks: [identityCheck(mode, resource, name, namespace)],
  });
  for (const subject of state.cluster.subjects.values())
    if (subject.kind === "ServiceAccount")
      yield target("serviceaccount", subject, "serviceaccounts", subject.name, subject.namespace);
  for (const name of state.cluster.nodes) yield target("arbitrary-node", { kind: "Node", name }, "nodes", name);
  for (const name of associatedNodes(state, caller))
    yield target("associated-node", { kind: "Node", name }, "nodes", "*");
}

/** The nodes that a ServiceAccount's token can name. A token that a step gained may be bound to any of them. */
function associatedNodes({ cluster }: SearchState, { holder, since }: HeldIdentity): readonly string[] {
  if (holder.kind !== "ServiceAccount") return [];
  const placed = (cluster.podsByNamespace.get(holder.namespace) ?? [])
    .filter(({ serviceAccount }) => serviceAccount === holder.name)
    .map(({ pod }) => pod.spec?.nodeName);
  const isKnown = since === undefined && placed.length > 0 && placed.every(Boolean);
  return isKnown ? cluster.nodes.filter((name) => placed.includes(name)) : cluster.nodes;
}

function isPlainUser(username: string): boolean {
  const isNode = nodeNameOf({ username, groups: [NODES_GROUP] }) !== undefined;
  return !isNode && subjectOf({ kind: "User", name: username }).kind === "User";
}

function identityCheck(mode: string, resource: string, name?: string, namespace = ""): Check {
  return check([`impersonate:${mode}`], `${resource}.${IDENTITY_GROUP}`, namespace, name);
}
