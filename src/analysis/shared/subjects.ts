// Subjects: who can be granted access, how people name them, and the user that each authenticates as.

import type { BindingSubject } from "../../model/types/rbac.ts";
import {
  AUTHENTICATED,
  NODES_GROUP,
  nodeNameOf,
  nodeUsername,
  parseServiceAccountUsername,
  serviceAccountUsername,
  type UserInfo,
  withImpliedGroups,
} from "../../model/users.ts";

export type Subject =
  | { readonly kind: "User" | "Group" | "Node"; readonly name: string }
  | { readonly kind: "ServiceAccount"; readonly namespace: string; readonly name: string };

/** Normalizes a binding's subject. A User that has a ServiceAccount's username is that ServiceAccount. */
export function subjectOf({ kind, namespace = "", name = "" }: BindingSubject): Subject {
  const serviceAccount = kind === "User" ? parseServiceAccountUsername(name) : undefined;
  if (serviceAccount) return { kind: "ServiceAccount", ...serviceAccount };
  return kind === "ServiceAccount" ? { kind, namespace, name } : { kind: kind === "Group" ? kind : "User", name };
}

/** The user, with the groups that authentication adds. For a Group, a member who has no bindings of their own. */
export function userOf(subject: Subject): UserInfo {
  switch (subject.kind) {
    case "ServiceAccount":
      return withImpliedGroups(serviceAccountUsername(subject.namespace, subject.name), []);
    case "Node":
      return { username: nodeUsername(subject.name), groups: [NODES_GROUP, AUTHENTICATED] };
    case "Group":
      return withImpliedGroups("", [subject.name]);
    case "User":
      return withImpliedGroups(subject.name, []);
  }
}

/** Such as `ServiceAccount shop/web`. Two subjects are the same if their texts are. */
export function subjectText(subject: Subject): string {
  return `${subject.kind} ${subject.kind === "ServiceAccount" ? `${subject.namespace}/` : ""}${subject.name}`;
}

/** Warns where `--as` and `--as-group` most likely do not name the user who was meant. */
export function userWarnings(user: UserInfo): string[] {
  const { username, groups } = user;
  if (nodeNameOf(user) === undefined && nodeNameOf({ username, groups: [NODES_GROUP] }) !== undefined) {
    return [`${username} is a node only with its group: add --as-group ${NODES_GROUP}`];
  }
  if (parseServiceAccountUsername(username)) {
    if (groups.includes("system:serviceaccounts")) return [];
    return ["with --as-group, a service account loses its own groups, such as system:serviceaccounts"];
  }
  if (!/^(system:)?serviceaccounts?:/i.test(username)) return [];
  return [`${JSON.stringify(username)} is a plain user; a service account is system:serviceaccount:NAMESPACE:NAME`];
}
