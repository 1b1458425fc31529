// Roles and bindings that allow what is wanted, and nothing else.

import { append } from "../../base/collections.ts";
import type { Attributes } from "../../model/attributes.ts";
import {
  type BindingSubject,
  type PolicyRule,
  RBAC_GROUP,
  type Role,
  type RoleBinding,
} from "../../model/types/rbac.ts";
import { mergePermissions, permissionFor, type ScopedRule } from "./scoped-rules.ts";
import { type Subject, userOf } from "./subjects.ts";

export interface SmallestRoles {
  /** A ClusterRole and a Role for each namespace, as needed, each followed by its binding. */
  readonly objects: (Role | RoleBinding)[];
  /** Requests that the roles do not allow, because no rule allows them alone. */
  readonly inexpressible: Attributes[];
}

/** The attributes must be as the authorizer saw them. Every object is named `PREFIX:USER`. */
export function smallestRoles(
  wanted: Iterable<Attributes | ScopedRule>,
  subject: Subject,
  prefix = "least-privilege",
): SmallestRoles {
  const inexpressible: Attributes[] = [];
  const permissions = [...wanted].flatMap((each) => {
    if ("rule" in each) return each;
    const permission = permissionFor(each);
    if (!permission) inexpressible.push(each);
    return permission ?? [];
  });
  const rulesByNamespace = new Map<string, PolicyRule[]>();
  for (const { namespace, rule } of mergePermissions(permissions)) append(rulesByNamespace, namespace, rule);
  const name = `${prefix}:${nameFor(subject)}`;
  const objects = [...rulesByNamespace].flatMap(([namespace, rules]) =>
    buildRoleAndBinding(namespace ? { name, namespace } : { name }, rules, toBindingSubject(subject)),
  );
  return { objects, inexpressible };
}

function buildRoleAndBinding(
  metadata: Role["metadata"],
  rules: PolicyRule[],
  bindingSubject: BindingSubject,
): [Role, RoleBinding] {
  const [apiVersion, kind] = [`${RBAC_GROUP}/v1`, metadata.namespace ? "Role" : "ClusterRole"];
  const roleRef = { apiGroup: RBAC_GROUP, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata, rules },
    { apiVersion, kind: `${kind}Binding`, metadata: { ...metadata }, roleRef, subjects: [bindingSubject] },
  ];
}

function toBindingSubject(subject: Subject): BindingSubject {
  if (subject.kind === "ServiceAccount")
    return { kind: subject.kind, name: subject.name, namespace: subject.namespace };
  if (subject.kind === "Group") return { apiGroup: RBAC_GROUP, kind: "Group", name: subject.name };
  return { apiGroup: RBAC_GROUP, kind: "User", name: userOf(subject).username };
}

/**
 * A role's name cannot hold `/` or `%`. No two subjects get the same name, or one's roles would replace the other's.
 */
function nameFor(subject: Subject): string {
  const escaped = (text: string): string => text.replace(/[/%~]/g, (sign) => `~${sign.charCodeAt(0).toString(16)}`);
  return subject.kind === "Group" ? `~group:${escaped(subject.name)}` : escaped(userOf(subject).username);
}
