// Subjects: who can be granted access, how people name them, and the user that each authenticates as.
import { UsageError } from "../../base/usage-error.ts";
import type { BindingSubject, RoleBinding } from "../../model/types/rbac.ts";
import {
  AUTHENTICATED,
  NODES_GROUP,
  nodeNameOf,
  nodeUsername,
  parseServiceAccountUsername,
  SERVICE_ACCOUNTS_GROUP,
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

/** A binding's subject, with the binding's namespace where a ServiceAccount has none. */
export function boundSubject({ metadata }: RoleBinding, subject: BindingSubject): Subject {
  return subjectOf({ ...subject, namespace: subject.namespace || metadata.namespace });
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
    if (groups.includes(SERVICE_ACCOUNTS_GROUP)) return [];
    return ["with --as-group, a service account loses its own groups, such as system:serviceaccounts"];
  }
  if (!/^(system:)?serviceaccounts?:/i.test(username)) return [];
  return [`${JSON.stringify(username)} is a plain user; a service account is system:serviceaccount:NAMESPACE:NAME`];
}

const SUBJECT_FORMS = "node/NAME, sa/NAMESPACE/NAME, user/NAME, group/NAME or a full user name";

/** Parses a subject as the command line names it, such as `sa/shop/web`. Throws a UsageError for any other text. */
export function parseSubject(text: string): Subject {
  const [, kind = "user", name = text] = /^(node|sa|serviceaccount|user|group)s?\/(.*)$/is.exec(text) ?? [];
  const subject = name === "" ? undefined : parseKindAndName(kind.toLowerCase(), name);
  // A misspelt kind must not pass for a user who reaches nothing.
  if (subject && (name !== text || !/^[a-z-]*\//i.test(text))) return subject;
  throw new UsageError(`${JSON.stringify(text)} is not a subject: give ${SUBJECT_FORMS}`);
}

function parseKindAndName(kind: string, name: string): Subject | undefined {
  if (kind === "group") return { kind: "Group", name };
  if (kind === "node") return name.includes("/") ? undefined : { kind: "Node", name };
  if (kind === "user") return parseUsername(name);
  const [, namespace = "", serviceAccount = ""] = /^([^/:]*)[/:](.*)$/s.exec(name) ?? [];
  return parseUsername(serviceAccountUsername(namespace, serviceAccount));
}

function parseUsername(username: string): Subject | undefined {
  const node = nodeNameOf({ username, groups: [NODES_GROUP] });
  if (node !== undefined) return node ? { kind: "Node", name: node } : undefined;
  if (!username.startsWith("system:serviceaccount:")) return { kind: "User", name: username };
  const serviceAccount = parseServiceAccountUsername(username);
  return serviceAccount && { kind: "ServiceAccount", ...serviceAccount };
}

/** A subject as the command line names it, such as `sa/shop/web`. The inverse of `parseSubject`. */
export function subjectArgument(subject: Subject): string {
  return subject.kind === "ServiceAccount"
    ? `sa/${subject.namespace}/${subject.name}`
    : `${subject.kind.toLowerCase()}/${subject.name}`;
}
