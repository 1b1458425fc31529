// The objects of Flux, Argo CD and EKS that decide whose rights are lent, and the few fields that are kept of them.
// No schema of theirs is at hand, so they are not validated, and whoever reads them expects any type.
import { isJsonObject } from "../../base/json.ts";
import { type KubeObject, parseApiVersion, type ResourceId } from "../../model/objects.ts";
import { CONFIG_MAPS } from "../../model/types/core.ts";
import { type AllowList, filterFields, whole } from "./allow-list.ts";

export const APP_PROJECTS = "appprojects.argoproj.io";

const FLUX_SOURCE_GROUP = "source.toolkit.fluxcd.io";
/** The resource of each kind that a Kustomization or a HelmRelease gets its objects from. */
export const FLUX_SOURCES: ReadonlyMap<string, ResourceId> = new Map(
  Object.entries({
    GitRepository: "gitrepositories",
    OCIRepository: "ocirepositories",
    Bucket: "buckets",
    HelmRepository: "helmrepositories",
    HelmChart: "helmcharts",
    ExternalArtifact: "externalartifacts",
  }).map(([kind, plural]) => [kind, `${plural}.${FLUX_SOURCE_GROUP}`]),
);

export interface ControllerKind {
  readonly resource: ResourceId;
  readonly fields: AllowList;
}

const REFERENCE = whole("kind", "namespace", "name", "optional");
const FLUX_SPEC = { serviceAccountName: true, kubeConfig: { secretRef: whole("name") } } as const;
const GROUP_KIND = whole("group", "kind");
const PROJECT_SPEC: AllowList = {
  sourceNamespaces: true,
  // A repository's URL can hold a password. All that matters is whether any repository is permitted.
  sourceRepos: (urls) => (Array.isArray(urls) && urls.length > 0 ? ["*"] : undefined),
  destinations: whole("server", "name", "namespace"),
  destinationServiceAccounts: whole("server", "namespace", "defaultServiceAccount"),
  clusterResourceWhitelist: GROUP_KIND,
  clusterResourceBlacklist: whole("group", "kind", "name"),
  namespaceResourceWhitelist: GROUP_KIND,
  namespaceResourceBlacklist: GROUP_KIND,
};

/** By kind and group. Every version of one has these fields in the same place. */
export const CUSTOM_KINDS: ReadonlyMap<string, ControllerKind> = new Map<string, ControllerKind>([
  [
    "Kustomization.kustomize.toolkit.fluxcd.io",
    {
      resource: "kustomizations.kustomize.toolkit.fluxcd.io",
      fields: { spec: { ...FLUX_SPEC, sourceRef: REFERENCE, postBuild: { substituteFrom: REFERENCE } } },
    },
  ],
  [
    "HelmRelease.helm.toolkit.fluxcd.io",
    {
      resource: "helmreleases.helm.toolkit.fluxcd.io",
      fields: {
        spec: { ...FLUX_SPEC, chart: { spec: { sourceRef: REFERENCE } }, chartRef: REFERENCE, valuesFrom: REFERENCE },
      },
    },
  ],
  ...Array.from(FLUX_SOURCES, ([kind, resource]): [string, ControllerKind] => [
    `${kind}.${FLUX_SOURCE_GROUP}`,
    { resource, fields: kind === "HelmChart" ? { spec: { sourceRef: REFERENCE } } : {} },
  ]),
  ["AppProject.argoproj.io", { resource: APP_PROJECTS, fields: { spec: PROJECT_SPEC } }],
]);

/** The only ConfigMaps that are kept, by name. */
export const KEPT_CONFIG_MAPS: ReadonlyMap<string, ControllerKind> = new Map(
  Object.entries<AllowList>({
    "aws-auth": {},
    "argocd-cmd-params-cm": { data: whole("application.namespaces", "applicationsetcontroller.namespaces") },
    "argocd-cm": {
      data: whole(
        "application.sync.impersonation.enabled",
        "application.sync.impersonation.enforced",
        "globalProjects",
      ),
    },
  }).map(([name, fields]) => [name, { resource: CONFIG_MAPS, fields }]),
);

export function controllerKindOf({ apiVersion, kind, metadata }: KubeObject): ControllerKind | undefined {
  if (typeof apiVersion !== "string" || !isJsonObject(metadata) || typeof metadata.name !== "string") return undefined;
  if (kind === "ConfigMap" && apiVersion === "v1") return KEPT_CONFIG_MAPS.get(metadata.name);
  return CUSTOM_KINDS.get(`${kind}.${parseApiVersion(apiVersion).group}`);
}

/** All of these kinds are namespaced. */
export function filterControllerObject(
  { fields }: ControllerKind,
  object: KubeObject,
  defaultNamespace: string,
): KubeObject {
  const { apiVersion, kind, metadata } = object;
  const namespace = String(metadata.namespace || defaultNamespace);
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace },
    ...(filterFields(object, fields) as object),
  };
}
