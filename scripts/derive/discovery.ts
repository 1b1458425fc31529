// The served resources, from upstream's discovery.
import type { ResourceType, Subresource } from "../../src/model/kinds.ts";
import { parseApiVersion, resourceId } from "../../src/model/objects.ts";

/** Reads a JSON document from the upstream server. */
export type Get = <T>(path: string) => Promise<T>;

interface ApiResource {
  name: string;
  singularName: string;
  namespaced: boolean;
  group?: string;
  version?: string;
  kind: string;
  verbs: string[];
  shortNames?: string[];
  categories?: string[];
  storageVersionHash?: string;
}

export async function deriveResources(get: Get): Promise<ResourceType[]> {
  const { groups } = await get<{ groups: { versions: { groupVersion: string }[] }[] }>("/apis");
  const apiVersions = ["v1", ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
  return (await Promise.all(apiVersions.map((apiVersion) => resourcesOf(get, apiVersion)))).flat();
}

export function pathOf(apiVersion: string): string {
  return apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
}

async function resourcesOf(get: Get, apiVersion: string): Promise<ResourceType[]> {
  const { resources } = await get<{ resources: ApiResource[] }>(pathOf(apiVersion));
  const { group, version } = parseApiVersion(apiVersion);
  return resources
    .filter(({ name }) => !name.includes("/"))
    .map((resource) => ({
      id: resourceId(group, resource.name),
      group,
      version,
      kind: resource.kind,
      plural: resource.name,
      singular: resource.singularName,
      namespaced: resource.namespaced,
      verbs: resource.verbs.toSorted(),
      shortNames: resource.shortNames ?? [],
      categories: resource.categories ?? [],
      storageVersionHash: resource.storageVersionHash,
      subresources: resources
        .filter(({ name }) => name.startsWith(`${resource.name}/`))
        .map((subresource) => subresourceOf({ group, version, ...subresource })),
    }));
}

function subresourceOf({ name, group = "", version = "", kind, verbs }: ApiResource): Subresource {
  return { name: name.slice(name.indexOf("/") + 1), kind: { group, version, kind }, verbs: verbs.toSorted() };
}
