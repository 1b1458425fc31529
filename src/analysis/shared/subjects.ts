// Those who can hold access, and the user as whom each of them arrives.
import type { BindingSubject } from "../../model/types/rbac.ts";
import {
  AUTHENTICATED,
  NODES_GROUP,
  nodeUsername,
  parseServiceAccountUsername,
  serviceAccountUsername,
  type UserInfo,
  withImpliedGroups,
} from "../../model/users.ts";

export type Subject =
  | { readonly kind: "User" | "Group" | "Node"; readonly name: string }
  | { readonly kind: "ServiceAccount"; readonly namespace: string; readonly name: string };

/** A User that has the name of a service account is that account. */
export function subjectOf({ kind, namespace = "", name = "" }: BindingSubject): Subject {
  const account = kind === "User" ? parseServiceAccountUsername(name) : undefined;
  if (account) return { kind: "ServiceAccount", ...account };
  return kind === "ServiceAccount" ? { kind, namespace, name } : { kind: kind === "Group" ? kind : "User", name };
}

/** With the groups that logging in gives. For a Group, a member who has nothing of their own. */
export function userOf(holder: Subject): UserInfo {
  switch (holder.kind) {
    case "ServiceAccount":
      return withImpliedGroups(serviceAccountUsername(holder.namespace, holder.name), []);
    case "Node":
      return { username: nodeUsername(holder.name), groups: [NODES_GROUP, AUTHENTICATED] };
    case "Group":
      return withImpliedGroups("", [holder.name]);
    case "User":
      return withImpliedGroups(holder.name, []);
  }
}

/** Such as `ServiceAccount shop/web`. Two holders are the same if their texts are. */
export function subjectText(holder: Subject): string {
  return `${holder.kind} ${holder.kind === "ServiceAccount" ? `${holder.namespace}/` : ""}${holder.name}`;
}
