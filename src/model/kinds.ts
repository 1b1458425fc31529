// The resources that Kubernetes serves by default, and kubevouch's own.
import resources from "./generated/resources.json" with { type: "json" };
import { apiVersionOf, type GroupVersionKind, type ResourceId } from "./objects.ts";
import { OWN_TYPES } from "./own-kinds.ts";

export interface Subresource {
  readonly name: string;
  /** What its requests and answers hold. */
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

/** The preferred version of a resource that the program itself names. */
export function builtInType(id: ResourceId): ResourceType {
  const type = preferredById.get(id);
  if (!type) throw new Error(`${id} is not a built-in resource`);
  return type;
}

export function builtInTypeOfKind(apiVersion: string, kind: string): ResourceType | undefined {
  return byKind.get(`${apiVersion} ${kind}`);
}
