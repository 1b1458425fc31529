// The kinds that are served, built-in and custom, by group, version and resource.
import type { JsonObject } from "../base/json.ts";
import { BUILT_IN_TYPES, builtInType, isBuiltIn, type ResourceType } from "../model/kinds.ts";
import { apiVersionOf, type GroupVersionKind, type KubeObject, type ResourceId, resourceId } from "../model/objects.ts";
import { type Schema, schemaOf } from "../model/schema.ts";
import { noSuchPath } from "../model/status.ts";
import type { CrdNames, CustomResourceDefinition, PrinterColumn, ScalePaths } from "../model/types/crd.ts";
import type { Storage, Strategy } from "./strategy.ts";

/** One version of a resource, with all that is needed to serve it. */
export interface ServedKind {
  readonly type: ResourceType;
  readonly strategy: Strategy;
  readonly storage: Storage;
  readonly schema: Schema;
  readonly custom?: {
    readonly printerColumns: readonly PrinterColumn[];
    readonly scale?: ScalePaths;
    readonly openApiSchema: JsonObject;
    readonly definition: Definition;
    /** All the versions of the CRD, served or not. */
    readonly versions: readonly ServedKind[];
  };
  /** For `scale`, the kind that the URL names. */
  readonly parent?: ServedKind;
  /** A warning for every request to this version. */
  readonly warning?: string;
  /** What a client gets of an object, where that is not all of it. */
  shown?(object: KubeObject): KubeObject;
}

/** All of a CRD that its kinds are built from, so that another thread can build the same. */
export interface Definition {
  readonly crd: Pick<CustomResourceDefinition, "metadata" | "spec">;
  readonly names: CrdNames;
}

/** The versions of one custom resource. */
export interface CustomKinds {
  /** By version, the preferred one first. */
  readonly served: ReadonlyMap<string, ServedKind>;
  readonly stored: ServedKind | undefined;
  /** Served or not. */
  readonly declared: readonly ServedKind[];
}

/** The custom resources that the stored CRDs define. */
export interface CustomResources {
  /** Grows whenever what is served changes. */
  readonly generation: number;
  readonly groups: readonly string[];
  /** Undefined until the CRD is established. */
  kindsOf(id: ResourceId): CustomKinds | undefined;
  kindsInGroup(group: string): CustomKinds[];
}

/** The kinds that this server serves. A kind stays the same object for as long as its CRD's spec and names do. */
export class Catalog {
  readonly custom: CustomResources;
  readonly #builtIn = new Map<string, ServedKind>();
  /** By group and kind, for the array of types that it was made from. */
  readonly #byKind = new WeakMap<readonly ResourceType[], Map<string, ResourceType>>();
  #listed: { readonly generation: number; readonly types: readonly ResourceType[] } | undefined;

  constructor(strategyOf: (type: ResourceType) => Strategy, custom: CustomResources) {
    for (const type of BUILT_IN_TYPES) {
      this.#builtIn.set(`${type.group}/${type.version}/${type.plural}`, builtInKind(type, strategyOf(type)));
    }
    this.custom = custom;
  }

  /** In the order of discovery. It is a new array whenever what is served has changed. */
  get types(): readonly ResourceType[] {
    const { generation } = this.custom;
    if (this.#listed?.generation !== generation) {
      const customTypes = this.custom.groups.toSorted().flatMap((group) => this.#customTypes(group));
      this.#listed = { generation, types: [...BUILT_IN_TYPES, ...customTypes] };
    }
    return this.#listed.types;
  }

  find(group: string, version: string, plural: string): ServedKind | undefined {
    const builtIn = this.#builtIn.get(`${group}/${version}/${plural}`);
    if (builtIn) return builtIn;
    const custom = this.custom.kindsOf(resourceId(group, plural))?.served.get(version);
    // `a.b` in the group `c.d` has the id of `a` in `b.c.d`, but is authorized as another resource.
    return custom?.type.group === group ? custom : undefined;
  }

  /** The preferred version of a kind. */
  findKind(group: string, kind: string): ServedKind | undefined {
    const { types } = this;
    const byKind =
      this.#byKind.get(types) ?? new Map(types.toReversed().map((each) => [`${each.group}/${each.kind}`, each]));
    this.#byKind.set(types, byKind);
    const type = byKind.get(`${group}/${kind}`);
    return type && this.find(group, type.version, type.plural);
  }

  findVersion(apiVersion: string, kind: string): ServedKind | undefined {
    const type = this.types.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
    return type && this.find(type.group, type.version, type.plural);
  }

  /** The preferred version of a resource. Throws a 404 if none is served. */
  preferred(id: ResourceId): ServedKind {
    const [kind] = isBuiltIn(id) ? [this.stored(id)] : (this.custom.kindsOf(id)?.served.values() ?? []);
    if (!kind) throw noSuchPath();
    return kind;
  }

  /** A version through which to work on a resource's objects, even if none is served. */
  stored(id: ResourceId): ServedKind | undefined {
    if (!isBuiltIn(id)) return this.custom.kindsOf(id)?.stored;
    const { group, version, plural } = builtInType(id);
    return this.find(group, version, plural);
  }

  #customTypes(group: string): ResourceType[] {
    return this.custom
      .kindsInGroup(group)
      .flatMap(({ served }) => Array.from(served.values(), ({ type }) => type))
      .sort((a, b) => compareVersionPriority(a.version, b.version) || (a.plural < b.plural ? -1 : 1));
  }
}

/** Whether clients get just what the store holds, with no conversion or default on the way. */
export function isShownAsStored({ strategy, custom, parent, shown }: ServedKind): boolean {
  return !strategy.storage && !custom && !parent && !shown;
}

export function builtInSchema(kind: GroupVersionKind): Schema {
  const schema = schemaOf(kind);
  if (!schema) throw new Error(`the kinds table has no schema for ${kind.kind}`);
  return schema;
}

export function builtInKind(type: ResourceType, strategy: Strategy): ServedKind {
  let schema: Schema | undefined;
  return {
    type,
    strategy,
    storage: strategy.storage ?? { resource: type.id, read: (stored) => stored, write: (object) => object },
    get schema(): Schema {
      schema ??= builtInSchema(type);
      return schema;
    },
  };
}

// The order of API versions.
// Upstream: k8s.io/apimachinery/pkg/version/helpers.go.

const KUBERNETES_VERSION = /^v(\d+)(?:(alpha|beta)(\d+))?$/;
const STAGES = ["alpha", "beta", "stable"];

/** Sorts the preferred version first: v2, v1, v1beta2, v1alpha1, then all other names alphabetically. */
export function compareVersionPriority(a: string, b: string): number {
  const [first, second] = [rankOf(a), rankOf(b)];
  const difference = first.map((part, index) => (second[index] ?? 0) - part).find(Boolean);
  return difference ?? Number(a > b) - Number(a < b);
}

function rankOf(version: string): number[] {
  const [, major, stage = "stable", minor = 0] = KUBERNETES_VERSION.exec(version) ?? [];
  return major ? [STAGES.indexOf(stage), Number(major), Number(minor)] : [-1, 0, 0];
}
