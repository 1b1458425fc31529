// The resources that each version serves by default. The server needs only its own, so it does not load this.
import older from "../generated/older-resources.json" with { type: "json" };
import { BUILT_IN_TYPES, builtInType, type ResourceType } from "../kinds.ts";
import type { KubeVersion } from "../kube-version.ts";
import { resourceId } from "../objects.ts";
import { ADMISSION_GROUP } from "../types/admission.ts";
import { CERTIFICATES_GROUP } from "../types/certificates.ts";
import { RESOURCE_CLAIMS } from "../types/storage.ts";
import { rollBack, typeKey } from "./differences.ts";
import { type Feature, hasFeature } from "./features.ts";

export interface KnownType extends ResourceType {
  /** Set if this version serves the resource only where a beta API is turned on, if at all. */
  readonly notServedBy?: KubeVersion;
}

/** What versions after 1.34 add. No real server confirmed them. */
const ADDED_TYPES: readonly (readonly [Feature, ResourceType])[] = [
  ["MutatingAdmissionPolicy", stored(ADMISSION_GROUP, "MutatingAdmissionPolicy", "mutatingadmissionpolicies")],
  [
    "MutatingAdmissionPolicy",
    stored(ADMISSION_GROUP, "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings"),
  ],
  ["ClusterTrustBundle", stored(CERTIFICATES_GROUP, "ClusterTrustBundle", "clustertrustbundles")],
  [
    "PodCertificateRequest",
    { ...withStatus(stored(CERTIFICATES_GROUP, "PodCertificateRequest", "podcertificaterequests")), namespaced: true },
  ],
  [
    "StorageVersionMigrator",
    withStatus(stored("storagemigration.k8s.io", "StorageVersionMigration", "storageversionmigrations")),
  ],
];

/** The resources that a version serves by default, and kubevouch's own. */
export function servedTypes(version: KubeVersion): ResourceType[] {
  const recorded = rollBack(BUILT_IN_TYPES, older, version, typeKey);
  const granular = hasFeature(version, "DRAResourceClaimGranularStatusAuthorization");
  return [
    ...recorded.map((type) => (granular && type.id === RESOURCE_CLAIMS ? withClaimChecks(type) : type)),
    ...ADDED_TYPES.filter(([feature]) => hasFeature(version, feature)).map(([, type]) => type),
  ];
}

/** An older cluster often has the beta of a later resource turned on, so a question about one keeps its group. */
export function knownTypes(version: KubeVersion): KnownType[] {
  const served = servedTypes(version);
  const ids = new Set(served.map(({ id }) => id));
  const later = BUILT_IN_TYPES.filter(({ id }) => !ids.has(id));
  return [...served, ...later.map((type) => ({ ...type, notServedBy: version }))];
}

/** No URL has these subresources, but authorizers are asked about them. */
function withClaimChecks(type: ResourceType): ResourceType {
  return withSubresources(type, ["binding", "driver"], ["patch", "update"]);
}

function withStatus(type: ResourceType): ResourceType {
  return withSubresources(type, ["status"], ["get", "patch", "update"]);
}

function withSubresources(type: ResourceType, names: readonly string[], verbs: readonly string[]): ResourceType {
  const kind = { group: type.group, version: type.version, kind: type.kind };
  return { ...type, subresources: [...type.subresources, ...names.map((name) => ({ name, kind, verbs }))] };
}

function stored(group: string, kind: string, plural: string): ResourceType {
  const names = { id: resourceId(group, plural), kind, plural, singular: kind.toLowerCase(), shortNames: [] };
  const { verbs } = builtInType("configmaps");
  return { ...names, group, version: "v1", namespaced: false, verbs, categories: [], subresources: [] };
}
