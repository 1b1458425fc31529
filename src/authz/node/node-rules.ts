// Everything that a node may ask for. What is not listed here is left to the other authorizers.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy/policy.go.

import type { ResourceAttributes } from "../../model/attributes.ts";
import type { KubeVersion } from "../../model/kube-version.ts";
import { NODE_LEASE_NAMESPACE } from "../../model/types/storage.ts";
import { type Feature, hasFeature } from "../../model/versions/features.ts";

/**
 * - `any`: no condition. For a write, the NodeRestriction admission plug-in checks the object.
 * - `named`: the object has the node's name.
 * - `selected`: the field selector pins `spec.nodeName` to the node.
 * - `related`: the node graph has a path from the node to the object.
 */
type Condition = "any" | "named" | "selected" | "related";

/** The verbs that each condition allows. */
type NodeRule = Readonly<Partial<Record<Condition, readonly string[]>>>;

/** Gives the rule for a request's resource, if there is one. */
export type NodeRules = (attributes: ResourceAttributes) => NodeRule | undefined;

const LIST = ["list", "watch"];
const READ = ["get", ...LIST];
const CHANGE = ["update", "patch"];
const MANAGE = ["get", ...CHANGE, "delete"];
const CREATE = ["create"];
const OWN_OBJECT: NodeRule = { any: CREATE, named: MANAGE };
const SLICES = ["resource.k8s.io", "resourceslices"] as const;

/** A row with a feature holds in the versions that have it, in place of an earlier row for the same resource. */
const TABLE: readonly (readonly [group: string, resource: string, rule: NodeRule, feature?: Feature])[] = [
  ["", "secrets", { related: READ }],
  ["", "configmaps", { related: READ }],
  ["", "persistentvolumeclaims", { related: ["get"] }],
  ["", "persistentvolumeclaims/status", { related: CHANGE }],
  ["", "persistentvolumes", { related: ["get"] }],
  ["", "serviceaccounts", { related: ["get"] }, "KubeletServiceAccountTokenForCredentialProviders"],
  ["", "serviceaccounts/token", { related: CREATE }],
  ["", "pods", { any: ["create", "delete", ...READ] }],
  ["", "pods", { any: ["create", "delete"], selected: LIST, related: READ }, "AuthorizeNodeWithSelectors"],
  ["", "pods/status", { any: CHANGE }],
  ["", "pods/eviction", { any: CREATE }],
  // No delete: a node that could remove itself could register again without its taints and labels.
  ["", "nodes", { any: ["create", ...CHANGE, ...READ] }],
  ["", "nodes", { any: ["create", ...CHANGE], named: READ }, "AuthorizeNodeWithSelectors"],
  ["", "nodes/status", { any: CHANGE }],
  ["", "services", { any: READ }],
  ["", "endpoints", { any: ["get"] }],
  ["", "events", { any: ["create", ...CHANGE] }],
  ["authentication.k8s.io", "tokenreviews", { any: CREATE }],
  ["authorization.k8s.io", "subjectaccessreviews", { any: CREATE }],
  ["authorization.k8s.io", "localsubjectaccessreviews", { any: CREATE }],
  ["certificates.k8s.io", "certificatesigningrequests", { any: ["create", ...READ] }],
  ["certificates.k8s.io", "clustertrustbundles", { any: READ }, "ClusterTrustBundle"],
  [
    "certificates.k8s.io",
    "podcertificaterequests",
    { any: CREATE, selected: LIST, related: ["get"] },
    "PodCertificateRequest",
  ],
  ["events.k8s.io", "events", { any: ["create", ...CHANGE] }, "EventsGroupInDefaultRoles"],
  ["node.k8s.io", "runtimeclasses", { any: READ }],
  ["resource.k8s.io", "resourceclaims", { related: ["get"] }],
  [...SLICES, { any: ["create", ...LIST], related: MANAGE }, "NodeResourceSlices"],
  [...SLICES, { any: ["create", ...LIST, "deletecollection"], related: MANAGE }, "NodeResourceSliceCleanup"],
  [...SLICES, { any: CREATE, selected: [...LIST, "deletecollection"], related: MANAGE }, "AuthorizeNodeWithSelectors"],
  ["storage.k8s.io", "csidrivers", { any: READ }],
  ["storage.k8s.io", "csinodes", OWN_OBJECT],
  ["storage.k8s.io", "volumeattachments", { related: ["get"] }],
];

export function nodeRulesOf(version: KubeVersion): NodeRules {
  const rules = new Map<string, Map<string, NodeRule>>();
  for (const [group, path, rule, feature] of TABLE) {
    if (!feature || hasFeature(version, feature)) rules.set(group, (rules.get(group) ?? new Map()).set(path, rule));
  }
  return ({ group, resource, subresource, namespace }) => {
    // Leases alone are confined to a namespace, and Kubernetes does not look at their subresource.
    if (group === "coordination.k8s.io" && resource === "leases") {
      return namespace === NODE_LEASE_NAMESPACE ? OWN_OBJECT : undefined;
    }
    // A review can spell both parts in `resource`. Kubernetes then skips the graph, which is still checked here.
    return rules.get(group)?.get(subresource === "" ? resource : `${resource}/${subresource}`);
  };
}
