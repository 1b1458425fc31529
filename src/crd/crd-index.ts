// Indexes the stored CRDs and the kinds that they serve. It follows the store's feed, so a kind is served before its
// CRD's write is answered.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/customresource_handler.go.

import { equalJson } from "../base/json.ts";
import { isBuiltIn } from "../model/kinds.ts";
import type { ResourceId } from "../model/objects.ts";
import { CRDS, type CustomResourceDefinition } from "../model/types/crd.ts";
import type { CustomKinds, CustomResources } from "../registry/catalog.ts";
import type { Change, Feed } from "../store/cluster.ts";
import type { ConversionWebhooks } from "./conversion/webhooks.ts";
import { buildCustomKinds } from "./custom-kinds.ts";
import { acceptGroupNames, type NamingResult } from "./naming.ts";

export interface IndexedCrd {
  /** Shared: it must not be changed. */
  readonly crd: CustomResourceDefinition;
  readonly naming: NamingResult;
  /** Absent until the CRD is established, and for a CRD that has the name of a built-in resource. */
  readonly kinds: CustomKinds | undefined;
}

export class CrdIndex implements CustomResources {
  readonly #byId = new Map<ResourceId, IndexedCrd>();
  readonly #groups = new Map<string, Map<ResourceId, CustomResourceDefinition>>();
  readonly #webhooks: ConversionWebhooks | undefined;
  #generation = 0;

  constructor(feed: Feed, webhooks?: ConversionWebhooks) {
    this.#webhooks = webhooks;
    feed.follow(CRDS, (change) => this.#apply(change));
  }

  get(id: ResourceId): IndexedCrd | undefined {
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

  inGroup(group: string): IndexedCrd[] {
    return [...(this.#groups.get(group)?.keys() ?? [])].flatMap((id) => this.#byId.get(id) ?? []);
  }

  #apply({ name, after }: Change<CustomResourceDefinition>): void {
    const group = groupOfCrd(name);
    const members = this.#groups.get(group) ?? new Map<ResourceId, CustomResourceDefinition>();
    if (after) members.set(name, after);
    else {
      members.delete(name);
      this.#byId.delete(name);
      this.#generation++;
    }
    if (members.size > 0) this.#groups.set(group, members);
    else this.#groups.delete(group);
    for (const [crd, naming] of acceptGroupNames([...members.values()])) this.#index(crd, naming);
  }

  #index(crd: CustomResourceDefinition, naming: NamingResult): void {
    const id = crd.metadata.name ?? "";
    const old = this.#byId.get(id);
    const unchanged =
      old?.naming.established === naming.established &&
      equalJson(old.naming.accepted, naming.accepted) &&
      equalJson(old.crd.spec, crd.spec);
    const kinds = unchanged ? old.kinds : this.#buildKinds(id, crd, naming);
    this.#byId.set(id, { crd: crd, naming, kinds });
    if (kinds !== old?.kinds) this.#generation++;
  }

  #buildKinds(
    id: ResourceId,
    crd: CustomResourceDefinition,
    { established, accepted }: NamingResult,
  ): CustomKinds | undefined {
    // A CRD named like a built-in resource would store objects among the built-in ones, where authorizers read them.
    if (!established || isBuiltIn(id)) return undefined;
    return buildCustomKinds(crd, accepted, () => this.#byId.get(id)?.crd, this.#webhooks?.converterFor(crd));
  }
}

/** A CRD's name is `plural.group`. */
export function groupOfCrd(name: string): string {
  return name.slice(name.indexOf(".") + 1);
}
