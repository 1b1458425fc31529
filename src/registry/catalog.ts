import { BUILT_IN_TYPES, builtInType, type ResourceType } from "../model/kinds.ts";
import type { GroupVersionKind, ResourceId } from "../model/objects.ts";
import { type Schema, schemaOf } from "../model/schema.ts";
import type { KindRules, Storage } from "./kind-rules.ts";

/** One version of a resource, with all that is needed to serve it. */
export interface ServedKind {
  readonly type: ResourceType;
  readonly rules: KindRules;
  readonly storage: Storage;
  readonly schema: Schema;
}

/** The kinds that this server serves. */
export class Catalog {
  readonly #kinds = new Map<string, ServedKind>();

  constructor(rulesOf: (type: ResourceType) => KindRules) {
    for (const type of BUILT_IN_TYPES) {
      this.#kinds.set(`${type.group}/${type.version}/${type.plural}`, builtInKind(type, rulesOf(type)));
    }
  }

  /** In the order of discovery. */
  get types(): readonly ResourceType[] {
    return BUILT_IN_TYPES;
  }

  find(group: string, version: string, plural: string): ServedKind | undefined {
    return this.#kinds.get(`${group}/${version}/${plural}`);
  }

  /** The preferred version of a resource that is known to be served. */
  preferred(id: ResourceId): ServedKind {
    const { group, version, plural } = builtInType(id);
    return this.find(group, version, plural) as ServedKind;
  }
}

export function builtInSchema(kind: GroupVersionKind): Schema {
  const schema = schemaOf(kind);
  if (!schema) throw new Error(`the kinds table has no schema for ${kind.kind}`);
  return schema;
}

function builtInKind(type: ResourceType, rules: KindRules): ServedKind {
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
