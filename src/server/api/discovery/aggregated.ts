// Aggregated discovery: every group, version and resource in one document.
// Upstream: k8s.io/apiserver/pkg/endpoints/discovery/aggregated.
import type { ResourceType, Subresource } from "../../../model/kinds.ts";
import { byGroupAndVersion, omitEmpty } from "./groups.ts";

/** Clients tell aggregated discovery from the older form by this exact content type. */
export const AGGREGATED_TYPE = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

export function aggregatedDocument(types: readonly ResourceType[]): object {
  const items = Array.from(byGroupAndVersion(types), ([group, versions]) => ({
    metadata: { name: group || undefined },
    versions: Array.from(versions, ([version, served]) => ({
      version,
      resources: served.map(resourceEntry),
      freshness: "Current",
    })),
  }));
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items };
}

function resourceEntry(type: ResourceType): object {
  return {
    resource: type.plural,
    responseKind: responseKind(type, type),
    scope: type.namespaced ? "Namespaced" : "Cluster",
    singularResource: type.singular,
    verbs: type.verbs.toSorted(),
    shortNames: omitEmpty(type.shortNames),
    categories: omitEmpty(type.categories),
    subresources: omitEmpty(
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
