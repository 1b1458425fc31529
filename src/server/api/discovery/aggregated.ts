// Every group with its versions and resources in one document, which saves a client a request for each.
import type { ResourceType, Subresource } from "../../../model/kinds.ts";
import { byGroupAndVersion, ifAny } from "./groups.ts";

/** Clients know the answer from the older form by this very text. */
export const AGGREGATED_TYPE = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

export function aggregatedDocument(types: readonly ResourceType[]): object {
  const items = Array.from(byGroupAndVersion(types), ([group, versions]) => ({
    metadata: { name: group || undefined },
    versions: Array.from(versions, ([version, served]) => ({
      version,
      resources: served.map(entryOf),
      freshness: "Current",
    })),
  }));
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items };
}

function entryOf(type: ResourceType): object {
  return {
    resource: type.plural,
    responseKind: responseKind(type, type),
    scope: type.namespaced ? "Namespaced" : "Cluster",
    singularResource: type.singular,
    verbs: type.verbs.toSorted(),
    shortNames: ifAny(type.shortNames),
    categories: ifAny(type.categories),
    subresources: ifAny(
      type.subresources.map(({ name, kind, verbs }) => ({
        subresource: name,
        responseKind: responseKind(type, kind),
        verbs,
      })),
    ),
  };
}

/** A kind of the resource's own group and version leaves both empty. */
function responseKind(type: ResourceType, { group, version, kind }: Subresource["kind"]): object {
  return group === type.group && version === type.version ? { group: "", version: "", kind } : { group, version, kind };
}
