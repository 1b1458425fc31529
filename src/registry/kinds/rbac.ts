import { pathSegment } from "../../model/names.ts";
import { RBAC_GROUP, type Role, type RoleBinding } from "../../model/types/rbac.ts";
import type { KindRules } from "../kind-rules.ts";

export const roleRules: KindRules<Role> = { name: pathSegment, createsOnUpdate: true };

export const bindingRules: KindRules<RoleBinding> = {
  name: pathSegment,
  createsOnUpdate: true,

  defaults({ roleRef, subjects = [] }) {
    if (roleRef) roleRef.apiGroup ||= RBAC_GROUP;
    for (const subject of subjects)
      if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ||= RBAC_GROUP;
  },
};
