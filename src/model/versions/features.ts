// What a version of Kubernetes does by default, where versions differ in a way that bears on access.
// Upstream: k8s.io/kubernetes/pkg/features/kube_features.go. A name is that of the feature gate, where there is one.
import { isAtLeast, type KubeVersion } from "../kube-version.ts";

/** The first version in which each is on by default. Those after 1.34 are from upstream's source, and never ran. */
export const FEATURES = {
  /** A node creates, lists and watches ResourceSlices. */
  NodeResourceSlices: "1.30",
  /** ValidatingAdmissionPolicies are served as `v1`, and enforced. */
  ValidatingAdmissionPolicy: "1.30",
  /** A node deletes collections of ResourceSlices. */
  NodeResourceSliceCleanup: "1.31",
  /** A node can request a kubelet certificate only in its own name. */
  KubeletCSRNameRestriction: "1.31",
  /** A node reads only its own Node, pods and ResourceSlices. Before, it reads them all. */
  AuthorizeNodeWithSelectors: "1.32",
  /** A node gets a token only for an audience that the pod asks for, or that the node is granted. */
  ServiceAccountNodeAudienceRestriction: "1.33",
  /** A node may `get` its pods' ServiceAccounts. */
  KubeletServiceAccountTokenForCredentialProviders: "1.34",
  /** Exec, attach and port-forward over a WebSocket need `create` as well as `get`, so `get` alone opens nothing. */
  AuthorizePodWebsocketUpgradeCreatePermission: "1.35",
  /** Nodes and the default roles have in `events.k8s.io` what they have on the core group's events. */
  EventsGroupInDefaultRoles: "1.35",
  /** `impersonate:MODE` on an identity, with `impersonate-on:MODE:VERB` on the request, also impersonates. */
  ConstrainedImpersonation: "1.36",
  /** Whoever writes such a policy and its binding changes other people's objects, with no server. */
  MutatingAdmissionPolicy: "1.36",
  /** Writing a ResourceClaim's status also needs a right on `resourceclaims/binding` or `resourceclaims/driver`. */
  DRAResourceClaimGranularStatusAuthorization: "1.36",
  /** A node may `get` the ResourceClaim in its pod's `status.extendedResourceClaimStatus`. */
  DRAExtendedResource: "1.36",
  DRADeviceTaints: "1.36",
  ComponentFlagz: "1.36",
  ComponentStatusz: "1.36",
  PodCertificateRequest: "1.37",
  ClusterTrustBundle: "1.37",
  StorageVersionMigrator: "1.37",
  /** Webhooks and policies can come from files on the API server, which no list shows. */
  ManifestBasedAdmissionControlConfig: "1.37",
} as const satisfies Record<string, KubeVersion>;

export type Feature = keyof typeof FEATURES;

/** An unknown version has the features of the nearest known one. */
export function hasFeature(version: KubeVersion, feature: Feature): boolean {
  return isAtLeast(version, FEATURES[feature]);
}
