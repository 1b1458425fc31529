// Each version's default roles and bindings. The server needs only its own, so it does not load this.
// Upstream: k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy.
import { cloneJson } from "../../base/json.ts";
import { DEFAULT_POLICY, type PolicyObject } from "../default-policy.ts";
import older from "../generated/older-policy.json" with { type: "json" };
import type { KubeVersion } from "../kube-version.ts";
import { CERTIFICATES_GROUP } from "../types/certificates.ts";
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  type PolicyRule,
  RBAC_GROUP,
  type Role,
  type RoleBinding,
} from "../types/rbac.ts";
import { SERVICE_ACCOUNTS_GROUP } from "../users.ts";
import { type Difference, policyKey, rollBack } from "./differences.ts";
import { type Feature, hasFeature } from "./features.ts";

const CONTROLLER = "system:controller:";
const TRUST_BUNDLE_DISCOVERY = "system:cluster-trust-bundle-discovery";
const [DEVICES, EVENTS] = ["resource.k8s.io", "events.k8s.io"];
const READ = "get list watch";
const WRITE_EVENTS = { ...rule("create patch update", "", "events"), apiGroups: ["", EVENTS] };
const BIND_CLAIMS = rule("patch update", DEVICES, "resourceclaims/binding");

/** The rules that versions after 1.34 add to a ClusterRole, which may be a new one. No real server confirmed them. */
const ADDED_RULES: readonly (readonly [Feature, role: string, ...PolicyRule[]])[] = [
  ["EventsGroupInDefaultRoles", "system:aggregate-to-view", rule(READ, EVENTS, "events")],
  [
    "EventsGroupInDefaultRoles",
    "system:aggregate-to-edit",
    rule("create delete deletecollection patch update", EVENTS, "events"),
  ],
  ["EventsGroupInDefaultRoles", "system:node", rule("create patch update", EVENTS, "events")],
  ["ComponentFlagz", "system:monitoring", { verbs: ["get"], nonResourceURLs: ["/flagz"] }],
  ["ComponentStatusz", "system:monitoring", { verbs: ["get"], nonResourceURLs: ["/statusz"] }],
  ["DRAResourceClaimGranularStatusAuthorization", "system:kube-scheduler", BIND_CLAIMS],
  ["DRAResourceClaimGranularStatusAuthorization", `${CONTROLLER}resource-claim-controller`, BIND_CLAIMS],
  ["DRAExtendedResource", "system:kube-scheduler", rule("create delete", DEVICES, "resourceclaims")],
  [
    "DRADeviceTaints",
    `${CONTROLLER}device-taint-eviction-controller`,
    rule(`delete ${READ}`, "", "pods"),
    rule("patch update", "", "pods/status"),
    rule(READ, DEVICES, "deviceclasses resourceclaims resourceslices"),
    WRITE_EVENTS,
  ],
  ["ClusterTrustBundle", TRUST_BUNDLE_DISCOVERY, rule(READ, CERTIFICATES_GROUP, "clustertrustbundles")],
  ["ClusterTrustBundle", "system:node", rule(READ, CERTIFICATES_GROUP, "clustertrustbundles")],
  [
    "ClusterTrustBundle",
    `${CONTROLLER}kube-apiserver-serving-clustertrustbundle-publisher`,
    { ...rule("attest", CERTIFICATES_GROUP, "signers"), resourceNames: ["kubernetes.io/kube-apiserver-serving"] },
    rule("create delete list update watch", CERTIFICATES_GROUP, "clustertrustbundles"),
    WRITE_EVENTS,
  ],
  [
    "PodCertificateRequest",
    `${CONTROLLER}podcertificaterequestcleaner`,
    rule(`delete ${READ}`, CERTIFICATES_GROUP, "podcertificaterequests"),
  ],
  [
    "StorageVersionMigrator",
    `${CONTROLLER}storage-version-migrator-controller`,
    rule("list patch", "*", "*"),
    rule("get", "apiextensions.k8s.io", "customresourcedefinitions"),
    rule("update", "storagemigration.k8s.io", "storageversionmigrations/status"),
  ],
];

/** A new cluster's roles and bindings, which the caller may change. Aggregated roles have no rules yet. */
export function defaultPolicy(version: KubeVersion): PolicyObject[] {
  const policy = rollBack(DEFAULT_POLICY, older as unknown[] as Difference<PolicyObject>[], version, policyKey);
  for (const [feature, name, ...rules] of ADDED_RULES) if (hasFeature(version, feature)) addRules(policy, name, rules);
  return cloneJson(policy);
}

function addRules(policy: PolicyObject[], name: string, rules: PolicyRule[]): void {
  const index = policy.findIndex(({ resource, object }) => resource === CLUSTER_ROLES && object.metadata.name === name);
  const role: Role | undefined = policy[index]?.object;
  if (role) policy[index] = { resource: CLUSTER_ROLES, object: { ...role, rules: [...(role.rules ?? []), ...rules] } };
  else policy.push(...boundRole(name, rules));
}

function boundRole(name: string, rules: PolicyRule[]): PolicyObject[] {
  const labels = { "kubernetes.io/bootstrapping": "rbac-defaults" };
  const annotations = { "rbac.authorization.kubernetes.io/autoupdate": "true" };
  const common = { apiVersion: `${RBAC_GROUP}/v1`, metadata: { name, labels, annotations } };
  const subjects: RoleBinding["subjects"] =
    name === TRUST_BUNDLE_DISCOVERY
      ? [{ kind: "Group", apiGroup: RBAC_GROUP, name: SERVICE_ACCOUNTS_GROUP }]
      : [{ kind: "ServiceAccount", name: name.slice(CONTROLLER.length), namespace: "kube-system" }];
  const roleRef = { apiGroup: RBAC_GROUP, kind: "ClusterRole", name };
  return [
    { resource: CLUSTER_ROLES, object: { kind: "ClusterRole", ...common, rules } },
    { resource: CLUSTER_ROLE_BINDINGS, object: { kind: "ClusterRoleBinding", ...common, subjects, roleRef } },
  ];
}

function rule(verbs: string, group: string, resources: string): PolicyRule {
  return { verbs: verbs.split(" "), apiGroups: [group], resources: resources.split(" ") };
}
