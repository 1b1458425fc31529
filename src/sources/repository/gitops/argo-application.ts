// What an Application of Argo CD applies.
import { dirname, posix } from "node:path";
import { isJsonObject, type JsonObject } from "../../../base/json.ts";
import { fieldAt, listAt, mapAt, mapsAt, someValue, textAt, textsAt } from "../../carriers/fields.ts";
import { pathWithin, realLocation } from "../../git/work-tree.ts";
import type { Manifest } from "../../manifests/objects.ts";
import type { HelmRelease } from "../renderer.ts";
import { repositoryId } from "./checkout.ts";
import { type Delivery, objectKey, withDefaultNamespace } from "./delivery.ts";
import { escapeSetValue, mergeValues } from "./flux-helm-release.ts";
import { isAtHand } from "./git-source.ts";
import { globMatcher } from "./glob.ts";
import { buildFolder, findComponents } from "./overlay.ts";

const HELM_FIELDS = [
  ...["releaseName", "namespace", "valueFiles", "ignoreMissingValueFiles", "values", "valuesObject", "parameters"],
  ...["fileParameters", "version", "passCredentials", "skipCrds", "skipSchemaValidation", "skipTests"],
];
const KUSTOMIZE_FIELDS = [
  ...["namespace", "namePrefix", "nameSuffix", "patches", "components", "ignoreMissingComponents", "replicas"],
  ...["commonLabels", "labelWithoutSelector", "labelIncludeTemplates", "forceCommonLabels", "commonAnnotations"],
  ...["forceCommonAnnotations", "commonAnnotationsEnvsubst", "images", "version"],
];
const TOOLS = ["plugin", "helm", "kustomize", "directory"];
const IN_CLUSTER = /^https:\/\/kubernetes\.default\.svc(?:\.cluster\.local)?(?::443)?\/?$/;
/** A commit, a tag, or a version or a range of them. Argo CD has one field for these and for branches. */
const PINNED = /^(?:[\da-f]{7,64}$|refs\/tags\/|[\^~<>=]|v?\d+\.|\*$)/;
const SKIP_FILE_MARK = "+argocd:skip-file-rendering";

export async function applyApplication(delivery: Delivery): Promise<readonly Manifest[]> {
  const { spec } = delivery;
  const { server, name, namespace } = mapAt(spec, "destination");
  const isRemote = server ? !IN_CLUSTER.test(String(server)) : Boolean(name) && name !== "in-cluster";
  if (isRemote) {
    const cluster = server ? repositoryId(String(server)) : name;
    delivery.miss(`it is applied to another cluster, ${cluster}`, "ask about its path by itself");
  }
  let manifests: Manifest[] = [];
  for (const source of sourcesOf(spec)) {
    const rendered = await renderSource(delivery, source, isRemote);
    const placed = withDefaultNamespace(rendered, textAt(spec, "destination.namespace"));
    // Where several sources have the same object, the last one's counts.
    const keys = new Set(placed.filter(({ object }) => object.metadata.name).map(({ object }) => objectKey(object)));
    manifests = [...manifests.filter(({ object }) => !keys.has(objectKey(object))), ...placed];
  }
  const applied = manifests.filter(({ object }) => object.metadata.annotations?.["argocd.argoproj.io/hook"] !== "Skip");
  return isRemote || !namespace ? applied : [...managedNamespace(delivery, applied), ...applied];
}

/** The namespace that Argo CD makes matters where it has labels, unless the application has one of its own. */
function managedNamespace({ spec, manifest: { file, line } }: Delivery, applied: readonly Manifest[]): Manifest[] {
  const labels = fieldAt(spec, "syncPolicy.managedNamespaceMetadata.labels") as Record<string, string> | undefined;
  const metadata = { name: textAt(spec, "destination.namespace"), labels };
  const object = { apiVersion: "v1", kind: "Namespace", metadata };
  const isMade = labels && textsAt(spec, "syncPolicy.syncOptions").includes("CreateNamespace=true");
  return isMade && !applied.some((other) => objectKey(other.object) === objectKey(object))
    ? [{ object, file, line }]
    : [];
}

function sourcesOf(spec: JsonObject): JsonObject[] {
  if (spec.sourceHydrator) return [mapAt(spec, "sourceHydrator.drySource")];
  const several = mapsAt(spec, "sources");
  return several.length > 0 ? several : [mapAt(spec, "source")];
}

/** Whether the path of this source is to be looked for among the files at hand. If not, there is a gap. */
export function isSourceAtHand(delivery: Delivery, url: unknown, written: unknown, path: string): boolean {
  const revision = String(written || "HEAD").replace(/^refs\/heads\//, "");
  const isPinned = PINNED.test(revision) && !delivery.checkout.standsFor(revision);
  return isAtHand(delivery, { url: typeof url === "string" ? url : undefined, revision, isPinned }, path);
}

async function renderSource(delivery: Delivery, written: JsonObject, isRemote: boolean): Promise<readonly Manifest[]> {
  if (written.ref && !written.path && !written.chart) return [];
  const folder = findSourceFolder(delivery, written);
  const source = folder ? withOverrides(delivery, written, folder) : written;
  // These are read even for a chart that is not at hand, so that its blind spot changes with its values files.
  const release = readRelease(delivery, source, folder);
  if (!folder) return [];
  const options = mapAt(source, "kustomize");
  const components = findComponents(delivery, folder, textsAt(options, "components"), options.ignoreMissingComponents);
  if (isRemote) return [];
  switch (pickTool(delivery, source, folder)) {
    case "plugin":
      delivery.miss("it is rendered by a plug-in");
      return [];
    case "helm":
      delivery.missUnknownFields(mapAt(source, "helm"), HELM_FIELDS, "helm");
      return delivery.accept(await delivery.renderChart(folder, release));
    case "kustomize":
      delivery.missUnknownFields(options, KUSTOMIZE_FIELDS, "kustomize");
      return buildFolder(delivery, folder, { ...kustomizationFields(delivery, source), components });
    default:
      return readDirectory(delivery, folder, mapAt(source, "directory"));
  }
}

function findSourceFolder(delivery: Delivery, source: JsonObject): string | undefined {
  if (source.chart) return void delivery.miss(`its chart ${source.chart} is not at hand`);
  const path = textAt(source, "path") ?? ".";
  if (!isSourceAtHand(delivery, source.repoURL, source.targetRevision, path)) return undefined;
  const folder = delivery.checkout.findFolder(path);
  if (folder) delivery.dependOnPath(folder);
  else delivery.miss(`its path ${path} is not in the repository`, "correct the path, or name the repository's top");
  return folder;
}

/** Files in the folder may override the tool's options. */
function withOverrides(delivery: Delivery, source: JsonObject, folder: string): JsonObject {
  const { name } = delivery.manifest.object.metadata;
  return ["", `-${name}`, `-${delivery.namespace}_${name}`]
    .flatMap((suffix) => delivery.checkout.findFile(`.argocd-source${suffix}.yaml`, folder) ?? [])
    .map((file) => Object.entries(delivery.readMap(file)).filter(([field]) => TOOLS.includes(field)))
    .reduce((merged, fields) => mergeValues(merged, Object.fromEntries(fields)), source);
}

/** Options that are all empty pick no tool, except for a plug-in. The folder's files then decide. */
function pickTool({ checkout }: Delivery, source: JsonObject, folder: string): string {
  if (isJsonObject(source.plugin)) return "plugin";
  const named = TOOLS.find((tool) => someValue(source[tool], (value) => typeof value !== "object" && Boolean(value)));
  if (named) return named;
  if (checkout.hasKustomization(folder)) return "kustomize";
  return checkout.findFile("Chart.yaml", folder) ? "helm" : "directory";
}

function kustomizationFields(delivery: Delivery, source: JsonObject): JsonObject {
  const options = mapAt(source, "kustomize");
  const pairs = Object.entries(mapAt(options, "commonLabels")).map(([key, value]) => {
    return [key, withBuildVariables(delivery, source, String(value))];
  });
  const labels = {
    pairs: Object.fromEntries(pairs),
    includeSelectors: !options.labelWithoutSelector,
    includeTemplates: Boolean(options.labelIncludeTemplates),
  };
  return {
    namespace: textAt(options, "namespace"),
    namePrefix: textAt(options, "namePrefix"),
    nameSuffix: textAt(options, "nameSuffix"),
    patches: listAt(options, "patches"),
    labels: pairs.length > 0 ? [labels] : [],
    commonAnnotations: mapAt(options, "commonAnnotations"),
    replicas: mapsAt(options, "replicas").map(({ name, count }) => ({ name, count: Number(count) })),
  };
}

function readRelease(delivery: Delivery, source: JsonObject, folder: string | undefined): HelmRelease {
  const helm = mapAt(source, "helm");
  const expand = (text: unknown) => withBuildVariables(delivery, source, String(text ?? ""));
  const find = (path: unknown, mayBeMissing?: unknown) => findValuesFile(delivery, expand(path), folder, mayBeMissing);
  const assignments = (areStrings: boolean) =>
    mapsAt(helm, "parameters")
      .filter(({ forceString }) => Boolean(forceString) === areStrings)
      .map(({ name, value }) => `${name}=${escapeCommas(expand(value))}`);
  const fromFiles = mapsAt(helm, "fileParameters").flatMap(({ name, path }) =>
    find(path).map((file) => `${name}=${escapeSetValue(delivery.readText(file))}`),
  );
  return {
    name: textAt(helm, "releaseName") ?? String(delivery.manifest.object.metadata.name),
    namespace: textAt(helm, "namespace") ?? textAt(delivery.spec, "destination.namespace") ?? "default",
    valuesFiles: textsAt(helm, "valueFiles").flatMap((path) => find(path, helm.ignoreMissingValueFiles)),
    // Argo CD does not merge the two.
    values: isJsonObject(helm.valuesObject)
      ? helm.valuesObject
      : delivery.parseMap(textAt(helm, "values") ?? "", "helm.values"),
    set: assignments(false),
    setString: [...assignments(true), ...fromFiles],
  };
}

/** A parameter is one assignment, unless it is a list in braces. */
function escapeCommas(value: string): string {
  return /^\{.*\}$/s.test(value) ? value : value.replace(/(?<!\\),/g, "\\,");
}

/** `$name/` starts at the top of the source with that `ref`, and `/` at the top of the chart's own. */
function findValuesFile(
  delivery: Delivery,
  written: string,
  folder: string | undefined,
  mayBeMissing: unknown,
): string[] {
  const { checkout } = delivery;
  const [, ref, path = written] = /^\$([^/]+)(\/.*)$/.exec(written) ?? [];
  const source = ref === undefined ? undefined : sourcesOf(delivery.spec).find((other) => other.ref === ref);
  // A file that does not exist yet says nothing about the repository, so its folder is looked for.
  const sign = checkout.find(path) ? path : posix.dirname(path);
  if (source ? !isSourceAtHand(delivery, source.repoURL, source.targetRevision, sign) : !folder) return [];
  const isPattern = /[*?[]/.test(path);
  const from = path.startsWith("/") ? checkout.top : folder;
  const found = isPattern ? checkout.findFolder(path.replace(/[^/]*[*?[].*/, ""), from) : checkout.findFile(path, from);
  if (found) delivery.dependOnPath(found);
  if (path.includes("://")) delivery.miss("one of its values files is given by a URL");
  else if (isPattern) delivery.miss(`the pattern ${written} of its values files is not evaluated`);
  else if (!found && !mayBeMissing) delivery.miss(`its values file ${written} is not in the repository`);
  return found && !isPattern ? [found] : [];
}

/** Fills in the variables of Argo CD's build environment that the Application itself determines. */
function withBuildVariables(delivery: Delivery, source: JsonObject, text: string): string {
  const known = new Map([
    ["ARGOCD_APP_NAME", delivery.manifest.object.metadata.name],
    ["ARGOCD_APP_NAMESPACE", textAt(delivery.spec, "destination.namespace")],
    ["ARGOCD_APP_PROJECT_NAME", delivery.spec.project],
    ["ARGOCD_APP_SOURCE_PATH", source.path],
    ["ARGOCD_APP_SOURCE_REPO_URL", source.repoURL],
    ["ARGOCD_APP_SOURCE_TARGET_REVISION", source.targetRevision],
  ]);
  const refs = sourcesOf(delivery.spec).map(({ ref }) => `$${ref}/`);
  if (refs.some((ref) => text.startsWith(ref)))
    return text.replace(/\/.*/s, (rest) => withBuildVariables(delivery, source, rest));
  return text.replace(/\$(?:(\$)|\{(\w+)\}|(\w+))/g, (_, dollar, braced, bare) => {
    const name: string = braced ?? bare ?? "";
    if (!/^(?:ARGOCD_APP_REVISION|KUBE_)/.test(name)) return dollar ?? String(known.get(name) ?? "");
    // It stays a variable, which is a blind spot of its own if it ends up where it bears on access.
    return `\${${name}}`;
  });
}

async function readDirectory(delivery: Delivery, folder: string, options: JsonObject): Promise<readonly Manifest[]> {
  const { checkout } = delivery;
  const recurse = Boolean(options.recurse);
  const [include, exclude] = ["include", "exclude"].map((field) => {
    const glob = textAt(options, field);
    return glob === undefined ? undefined : globMatcher(glob, true);
  });
  const files = checkout
    .list(folder, recurse)
    .filter(({ path, isFolder }) => !isFolder && (include?.(path) ?? true) && !exclude?.(path));
  if (files.some(({ path }) => path.endsWith(".jsonnet"))) delivery.miss("its Jsonnet files were not evaluated");
  const chosen = files
    .flatMap(({ path }) => (/\.(?:ya?ml|json)$/.test(path) && checkout.findFile(path, folder)) || [])
    .filter((file) => !delivery.readText(file).includes(SKIP_FILE_MARK));
  if (chosen.length === 0) return [];
  if (chosen.some((file) => isBelowKustomization(delivery, folder, file)))
    delivery.miss("it reads the files of a kustomization as plain manifests");
  const rendered = await delivery.renderFolder(folder, { recurse, only: chosen });
  const isChosen = ({ file }: { file?: string }) => file === undefined || chosen.includes(realLocation(file));
  return delivery.accept(
    rendered && { manifests: rendered.manifests.filter(isChosen), blindSpots: rendered.blindSpots.filter(isChosen) },
  );
}

function isBelowKustomization(delivery: Delivery, top: string, path: string): boolean {
  const folder = dirname(path);
  if (pathWithin(top, folder) === undefined || folder === path) return false;
  return delivery.checkout.hasKustomization(folder) || isBelowKustomization(delivery, top, folder);
}
