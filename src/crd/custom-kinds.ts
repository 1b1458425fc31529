// Builds the served kinds of one CRD, one for each version. Nothing is derived from a schema until it is first used.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/customresource_handler.go.
import { createHash } from "node:crypto";
import { buildCustomSchema } from "../model/custom-schema.ts";
import { isBuiltInVersion, type ResourceType, type Subresource } from "../model/kinds.ts";
import { type GroupVersionKind, resourceId } from "../model/objects.ts";
import type { Schema } from "../model/schema.ts";
import type { CrdNames, CrdSpec, CrdVersion, CustomResourceDefinition } from "../model/types/crd.ts";
import type { CustomKinds, Definition, ServedKind } from "../registry/catalog.ts";
import { compareVersionPriority } from "../registry/catalog.ts";
import type { Converter } from "../registry/converter.ts";
import type { Storage } from "../registry/strategy.ts";
import { customResourceStrategy } from "./custom-resource-strategy.ts";
import { type CustomVersion, customStorage } from "./storage.ts";

const VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];
const SUBRESOURCE_VERBS = ["get", "patch", "update"];
const SCALE: GroupVersionKind = { group: "autoscaling", version: "v1", kind: "Scale" };

/**
 * `current` returns the CRD that has this name now, which may be a newer one or none. Without a `converter`, versions
 * convert as with the strategy `None`.
 */
export function buildCustomKinds(
  { metadata: { uid }, spec }: Definition["crd"],
  names: CrdNames,
  current: () => CustomResourceDefinition | undefined,
  converter?: Converter,
): CustomKinds {
  const declared = (spec.versions ?? []).toSorted((a, b) => compareVersionPriority(a.name, b.name));
  const versions = declared.map((version): CustomVersion => {
    const openApi = version.schema?.openAPIV3Schema ?? {};
    return { version, type: buildResourceType(spec, names, version), openApi };
  });
  const liveCrd = (): CustomResourceDefinition | undefined => (current()?.metadata.uid === uid ? current() : undefined);
  const definition = { crd: { metadata: { uid }, spec }, names };
  const served = new Map<string, ServedKind>();
  const kinds: ServedKind[] = [];
  let stored: ServedKind | undefined;
  for (const each of versions) {
    const kind = buildServedKind(
      each,
      versions,
      { definition, versions: kinds },
      customStorage(each, versions, liveCrd, converter),
    );
    kinds.push(kind);
    if (each.version.served && !isBuiltInVersion(each.type)) served.set(each.version.name, kind);
    if (each.version.storage) stored = kind;
  }
  return { served, stored, declared: kinds };
}

function buildServedKind(
  customVersion: CustomVersion,
  allVersions: readonly CustomVersion[],
  shared: { definition: Definition; versions: readonly ServedKind[] },
  storage: Storage,
): ServedKind {
  const { type, version, openApi } = customVersion;
  let schema: Schema | undefined;
  return {
    type,
    strategy: customResourceStrategy(customVersion),
    storage,
    get schema(): Schema {
      schema ??= buildCustomSchema(openApi);
      return schema;
    },
    custom: {
      printerColumns: version.additionalPrinterColumns ?? [],
      scale: version.subresources?.scale,
      openApiSchema: openApi,
      ...shared,
    },
    warning: version.deprecated ? (version.deprecationWarning ?? deprecationWarning(type, allVersions)) : undefined,
  };
}

function buildResourceType(spec: CrdSpec, names: CrdNames, { name, subresources }: CrdVersion): ResourceType {
  const kind = { group: spec.group, version: name, kind: names.kind };
  const status: Subresource[] = subresources?.status ? [{ name: "status", kind, verbs: SUBRESOURCE_VERBS }] : [];
  const scale: Subresource[] = subresources?.scale ? [{ name: "scale", kind: SCALE, verbs: SUBRESOURCE_VERBS }] : [];
  return {
    ...kind,
    id: resourceId(spec.group, spec.names.plural),
    plural: spec.names.plural,
    singular: names.singular ?? "",
    listKind: names.listKind ?? `${names.kind}List`,
    namespaced: spec.scope === "Namespaced",
    verbs: VERBS,
    shortNames: names.shortNames ?? [],
    categories: names.categories ?? [],
    storageVersionHash: storageVersionHash(spec, names.kind),
    subresources: [...status, ...scale],
  };
}

function storageVersionHash({ group, versions }: CrdSpec, kind: string): string {
  const version = versions?.find(({ storage }) => storage)?.name;
  return createHash("sha256").update(`${group}/${version}/${kind}`).digest().toString("base64", 0, 8);
}

function deprecationWarning({ group, version, kind }: ResourceType, allVersions: readonly CustomVersion[]): string {
  const best = allVersions.find((each) => each.version.served && !each.version.deprecated)?.version.name;
  const advice = best && compareVersionPriority(best, version) < 0 ? `; use ${group}/${best} ${kind}` : "";
  return `${group}/${version} ${kind} is deprecated${advice}`;
}
