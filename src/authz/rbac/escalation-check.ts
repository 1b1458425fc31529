// Privilege escalation prevention: what the author of a role or a binding needs, besides the right to write it.
// Upstream: k8s.io/kubernetes/pkg/registry/rbac/escalation_check.go.
import { type ResourceAttributes, resourceAttributesFor } from "../../model/attributes.ts";
import { EVERYTHING, type PolicyRule, RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import type { RbacIndex } from "./rbac-index.ts";

/** A rule's lists multiply, so a question could take hours to compare a small role. In units of `coverageCost`. */
export const MAX_COVERAGE_COST = 40_000_000;

/** The author must have the `escalate` or `bind` permission, or else hold all the rules in its namespace. */
export interface EscalationCheck {
  readonly bypassPermission: ResourceAttributes;
  /** Undefined for a binding whose role does not exist, which only `bind` allows. */
  readonly rules: readonly PolicyRule[] | undefined;
}

/** The name is the request's, so a POST has none. */
export function roleEscalationCheck(
  role: Role,
  old: Role | undefined,
  { resource, namespace, name }: Pick<ResourceAttributes, "resource" | "namespace" | "name">,
): EscalationCheck {
  // An aggregating role can come to hold any rule of any other.
  const aggregated = role.aggregationRule || old?.aggregationRule ? EVERYTHING : [];
  return {
    bypassPermission: resourceAttributesFor("escalate", resource, {
      group: RBAC_GROUP,
      version: "v1",
      namespace,
      name,
    }),
    rules: [...(role.rules ?? []), ...aggregated],
  };
}

/** Undefined if the binding refers to something that is not a role. */
export function bindingEscalationCheck(
  index: RbacIndex,
  binding: RoleBinding,
  namespace: string,
): EscalationCheck | undefined {
  const { apiGroup: group = "", kind, name = "" } = binding.roleRef ?? {};
  if (kind !== "Role" && kind !== "ClusterRole") return undefined;
  return {
    bypassPermission: resourceAttributesFor("bind", `${kind.toLowerCase()}s`, { group, version: "*", namespace, name }),
    get rules() {
      return index.roleRules(kind, namespace, name);
    },
  };
}
