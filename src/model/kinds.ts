// The resources that Kubernetes serves by default, and kubevouch's own.
// Upstream: k8s.io/apimachinery/pkg/apis/meta/v1/types.go.
import resources from "./generated/resources.json" with { type: "json" };
import { apiVersionOf, type GroupVersionKind, type ResourceId } from "./objects.ts";
import { OWN_GROUP, OWN_VERSION } from "./types/kubevouch.ts";

export interface Subresource {
  readonly name: string;
  /** The kind of its request and response bodies. */
  readonly kind: GroupVersionKind;
  readonly verbs: readonly string[];
}

/** One version of one resource. All versions of a resource have the same id. */
export interface ResourceType extends GroupVersionKind {
  readonly id: ResourceId;
  readonly plural: string;
  readonly singular: string;
  /** Set for custom kinds. That of a built-in kind is the kind followed by `List`. */
  readonly listKind?: string;
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly storageVersionHash?: string;
  readonly subresources: readonly Subresource[];
}

const STORAGE_VERBS = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

/** kubevouch's own resources. A new one also needs its structs in schema.ts. */
export const OWN_TYPES: readonly ResourceType[] = [
  clusterScoped("KeyReview", "keyreviews", ["create"]),
  clusterScoped("KeyRotation", "keyrotations", ["create"]),
  clusterScoped("Revocation", "revocations", STORAGE_VERBS),
];

/** In the order of discovery: groups by priority, and in each the preferred version first. */
export const BUILT_IN_TYPES: readonly ResourceType[] = [...resources, ...OWN_TYPES];

const preferredById = new Map(BUILT_IN_TYPES.toReversed().map((type) => [type.id, type]));
const byKind = new Map(BUILT_IN_TYPES.map((type) => [`${apiVersionOf(type)} ${type.kind}`, type]));
const apiVersions = new Set(BUILT_IN_TYPES.map(apiVersionOf));

export function isBuiltIn(id: ResourceId): boolean {
  return preferredById.has(id);
}

export function isBuiltInVersion(kind: GroupVersionKind): boolean {
  return apiVersions.has(apiVersionOf(kind));
}

/** Returns the preferred version. It throws for an unknown id, so never pass one from a request. */
export function builtInType(id: ResourceId): ResourceType {
  const type = preferredById.get(id);
  if (!type) throw new Error(`${id} is not a built-in resource`);
  return type;
}

export function builtInTypeOfKind(apiVersion: string, kind: string): ResourceType | undefined {
  return byKind.get(`${apiVersion} ${kind}`);
}

function clusterScoped(kind: string, plural: string, verbs: readonly string[]): ResourceType {
  return {
    id: `${plural}.${OWN_GROUP}`,
    group: OWN_GROUP,
    version: OWN_VERSION,
    kind,
    plural,
    singular: kind.toLowerCase(),
    namespaced: false,
    verbs,
    shortNames: [],
    categories: [],
    subresources: [],
  };
}
