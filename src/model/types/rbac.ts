// Roles, ClusterRoles and their bindings.
// Upstream: k8s.io/api/rbac/v1.
import type { KubeObject, ResourceId } from "../objects.ts";
import type { LabelSelector } from "../selectors.ts";

export const RBAC_GROUP = "rbac.authorization.k8s.io";

export interface PolicyRule {
  verbs?: string[] | null;
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
}

export const EVERYTHING: readonly PolicyRule[] = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];

/** A Role or a ClusterRole. */
export interface Role extends KubeObject {
  rules?: PolicyRule[] | null;
  aggregationRule?: { clusterRoleSelectors?: LabelSelector[] };
}

export interface BindingSubject {
  kind?: string;
  apiGroup?: string;
  name?: string;
  namespace?: string;
}

/** A RoleBinding or a ClusterRoleBinding. */
export interface RoleBinding extends KubeObject {
  subjects?: BindingSubject[];
  roleRef?: { apiGroup?: string; kind?: string; name?: string };
}

export const ROLES: ResourceId<Role> = `roles.${RBAC_GROUP}`;
export const CLUSTER_ROLES: ResourceId<Role> = `clusterroles.${RBAC_GROUP}`;
export const ROLE_BINDINGS: ResourceId<RoleBinding> = `rolebindings.${RBAC_GROUP}`;
export const CLUSTER_ROLE_BINDINGS: ResourceId<RoleBinding> = `clusterrolebindings.${RBAC_GROUP}`;
