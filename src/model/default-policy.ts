// The default RBAC roles and bindings.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy.
import { cloneJson } from "../base/json.ts";
import policy from "./generated/default-policy.json" with { type: "json" };
import type { ResourceId } from "./objects.ts";
import type { Role, RoleBinding } from "./types/rbac.ts";

export interface PolicyObject {
  resource: ResourceId;
  object: Role | RoleBinding;
}

/** A new cluster's roles, then its bindings. Aggregated roles have no rules yet. They must not be changed. */
export const DEFAULT_POLICY = policy as unknown[] as readonly PolicyObject[];

/** Returns a copy of `DEFAULT_POLICY` that the caller may change. */
export function cloneDefaultPolicy(): PolicyObject[] {
  return cloneJson([...DEFAULT_POLICY]);
}
