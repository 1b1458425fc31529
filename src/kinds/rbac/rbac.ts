import type { RbacIndex } from "../../authz/rbac/rbac-index.ts";
import { pathSegment } from "../../model/names.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import type { Strategy } from "../../registry/strategy.ts";
import { guardBinding, guardRole } from "./escalation.ts";
import { bindingCauses, roleCauses } from "./validation.ts";

export function roleStrategy(index: RbacIndex): Strategy<Role> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    authorizeWrite: (role, old, call) => guardRole(index, role, old, call),
    validate: roleCauses,
  };
}

export function bindingStrategy(index: RbacIndex): Strategy<RoleBinding> {
  return {
    name: pathSegment,
    createsOnUpdate: true,
    defaults({ roleRef, subjects = [] }) {
      if (roleRef) roleRef.apiGroup ||= RBAC_GROUP;
      for (const subject of subjects) {
        if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ||= RBAC_GROUP;
      }
    },
    authorizeWrite: (binding, old, call) => guardBinding(index, binding, old, call),
    validate: bindingCauses,
  };
}
