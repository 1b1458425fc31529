import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { pathSegment } from "../../model/names.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import type { KindRules } from "../kind-rules.ts";
import { guardBinding, guardRole } from "./rbac-escalation.ts";
import { bindingCauses, roleCauses } from "./rbac-validation.ts";

export function roleRules(index: RbacIndex): KindRules<Role> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    guard: (role, old, call) => guardRole(index, role, old, call),
    validate: roleCauses,
  };
}

export function bindingRules(index: RbacIndex): KindRules<RoleBinding> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    defaults({ roleRef, subjects = [] }) {
      if (roleRef) roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects) {
        if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ||= RBAC_GROUP;
      }
    },
    guard: (binding, old, call) => guardBinding(index, binding, old, call),
    validate: bindingCauses,
  };
}
