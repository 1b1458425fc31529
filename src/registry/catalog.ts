import type { Feed } from "../model/cluster.ts";
import { BUILT_IN_TYPES, builtInType, isBuiltIn, type ResourceType } from "../model/kinds.ts";
import {
  apiVersionOf,
  type GroupVersionKind,
  type JsonObject,
  type KubeObject,
  type ResourceId,
  resourceId,
} from "../model/objects.ts";
import { type Schema, schemaOf } from "../model/schema.ts";
import { noSuchPath } from "../model/status.ts";
import type { PrinterColumn, ScalePaths } from "../model/types/definitions.ts";
import { DefinitionIndex } from "./custom/definition-index.ts";
import { byPriority } from "./custom/version-order.ts";
import type { KindRules, Storage } from "./kind-rules.ts";

/** One version of a resource, with all that is needed to serve it. */
export interface ServedKind {
  readonly type: ResourceType;
  readonly rules: KindRules;
  readonly storage: Storage;
  readonly schema: Schema;
  readonly custom?: {
    readonly printerColumns: readonly PrinterColumn[];
    readonly scale?: ScalePaths;
    readonly openApiSchema: JsonObject;
  };
  /** For `scale`, the kind that the URL names. */
  readonly parent?: ServedKind;
  /** Goes to everybody who uses this version. */
  readonly warning?: string;
  /** What a client gets of an object, where that is not all of it. */
  shown?(object: KubeObject): KubeObject;
}

/** The kinds that this server serves. A kind stays the same object for as long as its definition's spec and names do. */
export class Catalog {
  readonly definitions: DefinitionIndex;
  readonly #builtIn = new Map<string, ServedKind>();
  #types: readonly ResourceType[] | undefined;

  constructor(rulesOf: (type: ResourceType) => KindRules, feed: Feed) {
    for (const type of BUILT_IN_TYPES) {
      this.#builtIn.set(`${type.group}/${type.version}/${type.plural}`, builtInKind(type, rulesOf(type)));
    }
    this.definitions = new DefinitionIndex(feed, () => {
      this.#types = undefined;
    });
  }

  /** In the order of discovery. It is a new array whenever what is served has changed. */
  get types(): readonly ResourceType[] {
    this.#types ??= [...BUILT_IN_TYPES, ...this.definitions.groups.sort().flatMap((group) => this.#customTypes(group))];
    return this.#types;
  }

  find(group: string, version: string, plural: string): ServedKind | undefined {
    const builtIn = this.#builtIn.get(`${group}/${version}/${plural}`);
    if (builtIn) return builtIn;
    const custom = this.definitions.get(resourceId(group, plural))?.kinds?.served.get(version);
    // `a.b` in the group `c.d` has the id of `a` in `b.c.d`, but is authorized as another resource.
    return custom?.type.group === group ? custom : undefined;
  }

  /** The preferred version of a kind. */
  findKind(group: string, kind: string): ServedKind | undefined {
    const type = this.types.find((each) => each.kind === kind && each.group === group);
    return type && this.find(group, type.version, type.plural);
  }

  findVersion(apiVersion: string, kind: string): ServedKind | undefined {
    const type = this.types.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
    return type && this.find(type.group, type.version, type.plural);
  }

  /** The preferred version of a resource. Throws a 404 if none is served. */
  preferred(id: ResourceId): ServedKind {
    const [kind] = isBuiltIn(id) ? [this.stored(id)] : (this.definitions.get(id)?.kinds?.served.values() ?? []);
    if (!kind) throw noSuchPath();
    return kind;
  }

  /** A version through which to work on a resource's objects, even if none is served. */
  stored(id: ResourceId): ServedKind | undefined {
    if (!isBuiltIn(id)) return this.definitions.get(id)?.kinds?.stored;
    const { group, version, plural } = builtInType(id);
    return this.find(group, version, plural);
  }

  #customTypes(group: string): ResourceType[] {
    return this.definitions
      .inGroup(group)
      .flatMap(({ kinds }) => Array.from(kinds?.served.values() ?? [], ({ type }) => type))
      .sort((a, b) => byPriority(a.version, b.version) || (a.plural < b.plural ? -1 : 1));
  }
}

/** Whether clients get just what the store holds, with no conversion or default on the way. */
export function isShownAsStored({ rules, custom, parent, shown }: ServedKind): boolean {
  return !rules.storage && !custom && !parent && !shown;
}

export function builtInSchema(kind: GroupVersionKind): Schema {
  const schema = schemaOf(kind);
  if (!schema) throw new Error(`the kinds table has no schema for ${kind.kind}`);
  return schema;
}

export function builtInKind(type: ResourceType, rules: KindRules): ServedKind {
  let schema: Schema | undefined;
  return {
    type,
    rules,
    storage: rules.storage ?? { resource: type.id, read: (stored) => stored, write: (object) => object },
    get schema(): Schema {
      schema ??= builtInSchema(type);
      return schema;
    },
  };
}
