// Unaggregated discovery: the APIGroupList, APIGroup and APIResourceList documents, by path.
// Upstream: k8s.io/apiserver/pkg/endpoints/discovery.
import type { ResourceType, Subresource } from "../../../model/kinds.ts";
import { apiVersionOf } from "../../../model/objects.ts";

/** The types of each version of each group, in the order given. */
export function byGroupAndVersion(types: readonly ResourceType[]): Map<string, Map<string, ResourceType[]>> {
  const groups = new Map<string, Map<string, ResourceType[]>>();
  for (const type of types) {
    const versions = groups.get(type.group) ?? new Map<string, ResourceType[]>();
    groups.set(type.group, versions.set(type.version, [...(versions.get(type.version) ?? []), type]));
  }
  return groups;
}

export function discoveryDocuments(types: readonly ResourceType[]): Map<string, object> {
  const documents = new Map<string, object>();
  const groups: object[] = [];
  for (const [group, versions] of byGroupAndVersion(types)) {
    for (const [version, served] of versions) {
      const groupVersion = apiVersionOf({ group, version });
      const list = {
        kind: "APIResourceList",
        apiVersion: "v1",
        groupVersion,
        resources: served.flatMap(resourceEntries),
      };
      documents.set(pathOfVersion({ group, version }), list);
    }
    if (!group) continue;
    const entry = groupEntry(group, [...versions.keys()]);
    groups.push(entry);
    documents.set(`/apis/${group}`, { kind: "APIGroup", apiVersion: "v1", ...entry });
  }
  documents.set("/api", { kind: "APIVersions", versions: ["v1"], serverAddressByClientCIDRs: [] });
  return documents.set("/apis", { kind: "APIGroupList", apiVersion: "v1", groups });
}

export function pathOfVersion(type: Pick<ResourceType, "group" | "version">): string {
  return `/${type.group ? "apis" : "api"}/${apiVersionOf(type)}`;
}

function groupEntry(group: string, versionNames: readonly string[]): object {
  const versions = versionNames.map((version) => ({ groupVersion: `${group}/${version}`, version }));
  return { name: group, versions, preferredVersion: versions[0] };
}

function resourceEntries(type: ResourceType): object[] {
  const { plural, singular, namespaced, kind, verbs, shortNames, categories, storageVersionHash } = type;
  const entry = {
    name: plural,
    singularName: singular,
    namespaced,
    kind,
    verbs,
    shortNames: omitEmpty(shortNames),
    categories: omitEmpty(categories),
    storageVersionHash,
  };
  return [entry, ...type.subresources.map((subresource) => subresourceEntry(type, subresource))];
}

function subresourceEntry(type: ResourceType, { name, kind: { group, version, kind }, verbs }: Subresource): object {
  const foreign = group === type.group && version === type.version ? {} : { group, version };
  return { name: `${type.plural}/${name}`, singularName: "", namespaced: type.namespaced, ...foreign, kind, verbs };
}

export function omitEmpty<T>(list: readonly T[]): readonly T[] | undefined {
  return list.length > 0 ? list : undefined;
}
