import policy from "./generated/default-policy.json" with { type: "json" };
import { cloneJson } from "./json.ts";
import type { ResourceId } from "./objects.ts";
import type { Role, RoleBinding } from "./types/rbac.ts";

export interface PolicyObject {
  resource: ResourceId;
  object: Role | RoleBinding;
}

/** Fresh copies of a new cluster's roles, then of its bindings. Aggregated roles have no rules yet. */
export function defaultPolicy(): PolicyObject[] {
  return cloneJson(policy as unknown[] as PolicyObject[]);
}
