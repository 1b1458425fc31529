// Everything that a node may ask for. What is not listed here is left to the other authorizers.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy/policy.go.
import type { ResourceAttributes } from "../../model/attributes.ts";
import { NODE_LEASE_NAMESPACE } from "../../model/types/storage.ts";

/**
 * - `any`: no condition. For a write, the NodeRestriction admission plug-in checks the object.
 * - `named`: the object has the node's name.
 * - `selected`: the field selector pins `spec.nodeName` to the node.
 * - `tied`: the node graph has a path from the node to the object.
 */
type Condition = "any" | "named" | "selected" | "tied";

/** The verbs that each condition allows. */
type NodeRule = Readonly<Partial<Record<Condition, readonly string[]>>>;

const READ = ["get", "list", "watch"];
const CHANGE = ["update", "patch"];
const MANAGE = ["get", ...CHANGE, "delete"];
const CREATE = ["create"];
const OWN_OBJECT: NodeRule = { any: CREATE, named: MANAGE };

const TABLE: readonly (readonly [group: string, resource: string, rule: NodeRule])[] = [
  ["", "secrets", { tied: READ }],
  ["", "configmaps", { tied: READ }],
  ["", "persistentvolumeclaims", { tied: ["get"] }],
  ["", "persistentvolumeclaims/status", { tied: CHANGE }],
  ["", "persistentvolumes", { tied: ["get"] }],
  ["", "serviceaccounts", { tied: ["get"] }],
  ["", "serviceaccounts/token", { tied: CREATE }],
  ["", "pods", { any: ["create", "delete"], selected: ["list", "watch"], tied: READ }],
  ["", "pods/status", { any: CHANGE }],
  ["", "pods/eviction", { any: CREATE }],
  // No delete: a node that could remove itself could register again without its taints and labels.
  ["", "nodes", { any: ["create", ...CHANGE], named: READ }],
  ["", "nodes/status", { any: CHANGE }],
  ["", "services", { any: READ }],
  ["", "endpoints", { any: ["get"] }],
  ["", "events", { any: ["create", ...CHANGE] }],
  ["authentication.k8s.io", "tokenreviews", { any: CREATE }],
  ["authorization.k8s.io", "subjectaccessreviews", { any: CREATE }],
  ["authorization.k8s.io", "localsubjectaccessreviews", { any: CREATE }],
  ["certificates.k8s.io", "certificatesigningrequests", { any: ["create", ...READ] }],
  ["node.k8s.io", "runtimeclasses", { any: READ }],
  ["resource.k8s.io", "resourceclaims", { tied: ["get"] }],
  ["resource.k8s.io", "resourceslices", { any: CREATE, selected: ["list", "watch", "deletecollection"], tied: MANAGE }],
  ["storage.k8s.io", "csidrivers", { any: READ }],
  ["storage.k8s.io", "csinodes", OWN_OBJECT],
  ["storage.k8s.io", "volumeattachments", { tied: ["get"] }],
];

const RULES = new Map<string, Map<string, NodeRule>>();
for (const [group, path, rule] of TABLE) RULES.set(group, (RULES.get(group) ?? new Map()).set(path, rule));

export function nodeRuleFor({ group, resource, subresource, namespace }: ResourceAttributes): NodeRule | undefined {
  // Leases alone are confined to a namespace, and Kubernetes does not look at their subresource.
  if (group === "coordination.k8s.io" && resource === "leases") {
    return namespace === NODE_LEASE_NAMESPACE ? OWN_OBJECT : undefined;
  }
  // A review can spell both parts in `resource`. Kubernetes then skips the graph, which is still checked here.
  return RULES.get(group)?.get(subresource === "" ? resource : `${resource}/${subresource}`);
}
