// What the stored definitions serve. It changes in the feed step, so a kind is there when its definition's write is answered.

import { equalJson } from "../base/json.ts";
import { isBuiltIn } from "../model/kinds.ts";
import type { ResourceId } from "../model/objects.ts";
import { CRDS, type CustomResourceDefinition } from "../model/types/crd.ts";
import type { CustomKinds, CustomResources } from "../registry/catalog.ts";
import type { Change, Feed } from "../store/cluster.ts";
import { customKinds } from "./custom-kinds.ts";
import { type Naming, nameGroup } from "./naming.ts";

export interface Defined {
  /** Shared: it must not be changed. */
  readonly definition: CustomResourceDefinition;
  readonly naming: Naming;
  /** Absent until the definition is established, and for one that has the name of a built-in resource. */
  readonly kinds: CustomKinds | undefined;
}

export class CrdIndex implements CustomResources {
  readonly #byId = new Map<ResourceId, Defined>();
  readonly #groups = new Map<string, Map<ResourceId, CustomResourceDefinition>>();
  #generation = 0;

  constructor(feed: Feed) {
    feed.follow(CRDS, (change) => this.#apply(change));
  }

  get(id: ResourceId): Defined | undefined {
    return this.#byId.get(id);
  }

  get generation(): number {
    return this.#generation;
  }

  kindsOf(id: ResourceId): CustomKinds | undefined {
    return this.#byId.get(id)?.kinds;
  }

  kindsInGroup(group: string): CustomKinds[] {
    return this.inGroup(group).flatMap(({ kinds }) => kinds ?? []);
  }

  get groups(): string[] {
    return [...this.#groups.keys()];
  }

  inGroup(group: string): Defined[] {
    return [...(this.#groups.get(group)?.keys() ?? [])].flatMap((id) => this.#byId.get(id) ?? []);
  }

  #apply({ name, after }: Change<CustomResourceDefinition>): void {
    const group = groupOf(name);
    const members = this.#groups.get(group) ?? new Map<ResourceId, CustomResourceDefinition>();
    if (after) members.set(name, after);
    else {
      members.delete(name);
      this.#byId.delete(name);
      this.#generation++;
    }
    if (members.size > 0) this.#groups.set(group, members);
    else this.#groups.delete(group);
    for (const [definition, naming] of nameGroup([...members.values()])) this.#define(definition, naming);
  }

  #define(definition: CustomResourceDefinition, naming: Naming): void {
    const id = definition.metadata.name ?? "";
    const old = this.#byId.get(id);
    const unchanged =
      old?.naming.established === naming.established &&
      equalJson(old.naming.accepted, naming.accepted) &&
      equalJson(old.definition.spec, definition.spec);
    const kinds = unchanged ? old.kinds : this.#buildKinds(id, definition, naming);
    this.#byId.set(id, { definition, naming, kinds });
    if (kinds !== old?.kinds) this.#generation++;
  }

  #buildKinds(
    id: ResourceId,
    definition: CustomResourceDefinition,
    { established, accepted }: Naming,
  ): CustomKinds | undefined {
    // Its objects would lie among the built-in ones, and reach the indexes that decide access.
    if (!established || isBuiltIn(id)) return undefined;
    return customKinds(definition, accepted, () => this.#byId.get(id)?.definition);
  }
}

/** A definition's name is `plural.group`. */
export function groupOf(name: string): string {
  return name.slice(name.indexOf(".") + 1);
}
