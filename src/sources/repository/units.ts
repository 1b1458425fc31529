// Finds what can be applied by itself below a folder: kustomizations, charts, and the files that neither takes.

import { basename, dirname, join, sep } from "node:path";
import { grouped } from "../../base/collections.ts";
import { blindSpot } from "../inventory/blind-spots.ts";
import { buildInventory } from "../inventory/builder.ts";
import { UNNAMED_RELEASE } from "../inventory/helm-release.ts";
import { MANIFEST_NAME } from "../manifests/files.ts";
import type { Manifest } from "../manifests/objects.ts";
import { otherValuesSpots } from "./chart-branches.ts";
import { areEnvironments, withoutEnvironment } from "./clusters.ts";
import { readSettings } from "./documents.ts";
import { stageChart } from "./helm.ts";
import { surveyKustomization } from "./kustomize.ts";
import { generatorSpot, joinRendered, listFiles, type PlainFile, readPlainFile } from "./plain-files.ts";
import { type HelmRelease, RenderError, type Rendered } from "./renderer.ts";
import {
  CHART_FILE,
  Inputs,
  isWithin,
  KUSTOMIZATION_FILES,
  kustomizationIn,
  portablePath,
  Repository,
} from "./repository.ts";
import type { ToolRenderer } from "./tool-renderer.ts";

const CHART_PART = /^(?:\.\.|templates|crds|charts|ci)\/|^values[^/]*$/;
const OTHER_VALUES = /^(?:values[-_./][^/]+|[^/]+[-_.]values)\.ya?ml$/;
const PARALLEL_BUILDS = 4;
const NO_BASE = { items: [], unread: [], blindSpots: [] };

export interface Unit extends Rendered {
  readonly type: "kustomization" | "chart" | "files";
  /** Relative to the folder that was named. A file such as `prod.yaml` beside `dev.yaml` counts as a folder. */
  readonly folder: string;
  /** What it holds, by absolute path: of each loose file, or of the kustomization's or chart's own file. */
  readonly parts: ReadonlyMap<string, Rendered>;
}

/** A kustomization or a chart, before it is rendered. */
interface Buildable {
  readonly type: "kustomization" | "chart";
  readonly file: string;
  readonly folder: string;
  readonly inputs: Inputs;
}

/** `values` has the content of the user's values files. `ownFile` picks the folder's kustomization or its chart. */
export async function findUnits(renderer: ToolRenderer, values: readonly Buffer[], ownFile?: string): Promise<Unit[]> {
  const { files: repository, options } = renderer;
  const { files, badLinks } = listFiles(repository, repository.named, { skip: renderer.isExcluded });
  const all = await surveyAll(ownFile ? [join(repository.named, ownFile)] : files, renderer);
  const taken = new Set(all.flatMap(filesTakenBy));
  const named = all.filter(({ folder }) => folder === repository.named);
  // The top of a repository stands for all in it. Any other folder that builds stands for its build.
  const isWhole = named.length === 0 || (repository.isWorkTree && repository.top === repository.named);
  const chosen = isWhole ? all.filter((one) => named.includes(one) || !isIncluded(one, all)) : named;
  const built = await inBatches(chosen, (one) => build(one, renderer, values));
  if (named.length > 0 && !options.raw) return built;

  const isInside = (path: string, type: Buildable["type"]) =>
    all.some((one) => one.type === type && isWithin(one.folder, path));
  const loose = new Map<string, Rendered>();
  for (const [path, spot] of badLinks)
    if (!isInside(path, "chart")) loose.set(path, { manifests: [], blindSpots: [spot] });
  const own = new Set(all.map(({ file }) => file));
  for (const path of files) {
    const spot = taken.has(path) ? undefined : generatorSpot(repository, path);
    if (spot) loose.set(path, { manifests: [], blindSpots: [spot] });
    if (spot || !MANIFEST_NAME.test(path)) continue;
    // A linked folder's files are known to its kustomization by where they really are.
    const real = all.length > 0 ? join(repository.locate(dirname(path)), basename(path)) : path;
    if (own.has(real) || (taken.has(real) && !options.raw)) continue;
    const read = readPlainFile(repository, path);
    if (read.syntaxError && all.length === 0) throw read.syntaxError;
    const isToolsFile = isInside(real, "kustomization") || isInside(real, "chart");
    const part = isToolsFile ? withoutFragments(read, taken.has(real)) : read;
    if (part.manifests.length + part.blindSpots.length > 0) loose.set(path, part);
  }
  const variants = environmentFiles([...loose.keys()]);
  const folders = grouped(loose, ([path]) => portablePath(repository.named, variants.has(path) ? path : dirname(path)));
  return [...built, ...Array.from(folders, ([folder, parts]) => unitOf("files", folder, new Map(parts)))];
}

/** The files of one folder whose names differ in an environment's, as `rbac-prod.yaml` and `rbac-dev.yaml` do. */
function environmentFiles(paths: readonly string[]): Set<string> {
  const named = paths.filter((path) => withoutEnvironment(basename(path)) !== undefined);
  const alike = grouped(named, (path) => `${dirname(path)}\0${withoutEnvironment(basename(path))}`);
  return new Set([...alike.values()].filter(({ length }) => length > 1).flat());
}

/** A manifest that merely lies in a chart's folder is not the chart's, unless a template can read it. */
function filesTakenBy({ type, folder, inputs }: Buildable): string[] {
  const files = [...inputs.files.keys()];
  if (type === "kustomization") return files;
  const isOwn = (file: string) => CHART_PART.test(portablePath(folder, file));
  return files.some((file) => isOwn(file) && inputs.read(file).includes(".Files")) ? files : files.filter(isOwn);
}

/** Such a file, when named, stands for its folder. */
export async function isToolsOwnFile(path: string): Promise<boolean> {
  if (![CHART_FILE, ...KUSTOMIZATION_FILES].includes(basename(path))) return false;
  const repository = new Repository(dirname(path));
  return !(await isManifest(join(repository.named, basename(path)), new Inputs(repository)));
}

export function unitOf(type: Unit["type"], folder: string, parts: ReadonlyMap<string, Rendered>): Unit {
  return { type, folder, parts, ...joinRendered([...parts.values()]) };
}

async function surveyAll(files: readonly string[], { files: repository, options }: ToolRenderer): Promise<Buildable[]> {
  const found = new Map<string, Buildable>();
  for (const path of files) {
    const name = basename(path);
    if (name !== CHART_FILE && !KUSTOMIZATION_FILES.includes(name)) continue;
    const folder = repository.locate(dirname(path));
    const file = name === CHART_FILE ? join(folder, name) : (kustomizationIn(folder) ?? path);
    const inputs = new Inputs(repository);
    if (found.has(file) || (await isManifest(file, inputs))) continue;
    if (name === CHART_FILE) await stageChart(folder, inputs, options);
    else await surveyKustomization({ folder }, inputs, options);
    found.set(file, { type: name === CHART_FILE ? "chart" : "kustomization", file, folder, inputs });
  }
  return [...found.values()];
}

/** A manifest may bear a tool's file name, as a Flux Kustomization often does. */
async function isManifest(file: string, inputs: Inputs): Promise<boolean> {
  const { apiversion, kind, name } = (await inputs.noting(() => readSettings(inputs, file))) ?? {};
  if (typeof kind !== "string" || typeof apiversion !== "string") return false;
  if (basename(file) === CHART_FILE) return name === undefined;
  return !["Kustomization", "Component"].includes(kind) || apiversion.includes("fluxcd.io");
}

/** Kustomizations that include each other all stay, so that their cycle is reported. */
function isIncluded(one: Buildable, all: readonly Buildable[]): boolean {
  return all.some((other) => {
    if (other === one || !other.inputs.files.has(one.file) || one.inputs.files.has(other.file)) return false;
    // One environment may be built on another, which is still applied as it is.
    if (one.type === "kustomization" && areEnvironments(one.folder.split(sep), other.folder.split(sep))) return false;
    // A chart's copy has every file in its folder, but it renders only the charts among them that lie in charts/.
    const isStray = isWithin(other.folder, one.file) && !isWithin(join(other.folder, "charts"), one.file);
    return other.type === "kustomization" || (one.type === "chart" && !isStray);
  });
}

/**
 * Beside a kustomization lie patches that are not in use, which no server would take as objects. `isCovered` says
 * that the blind spot of a kustomization or chart already stands for the file.
 */
function withoutFragments({ manifests, blindSpots }: PlainFile, isCovered: boolean): Rendered {
  const isWhole = (manifest: Manifest) =>
    !("$patch" in manifest.object) &&
    !buildInventory([manifest], { base: NO_BASE }).problems.some(({ problem }) => problem === "refused");
  const isPatchFile = manifests.some(({ file }) => /patch/i.test(join(basename(dirname(file)), basename(file))));
  const kept = manifests.filter((manifest) => {
    const grants = "roleRef" in manifest.object || "rules" in manifest.object;
    return (grants && !isPatchFile) || ((grants || !isPatchFile) && isWhole(manifest));
  });
  return { manifests: kept, blindSpots: isCovered ? [] : blindSpots };
}

async function build(one: Buildable, renderer: ToolRenderer, values: readonly Buffer[]): Promise<Unit> {
  const { files: repository, options } = renderer;
  const isNamed = one.folder === repository.named;
  const rendered = await render(one, renderer.fork(), values).catch((thrown): Rendered => {
    if (!(thrown instanceof RenderError) || (isNamed && !options.raw)) throw thrown;
    const fix = options.raw ? "leave out --raw" : "mend it, or leave it out with --exclude if it is not applied";
    const spot = {
      type: "unrendered",
      file: repository.shown(one.file),
      line: 1,
      message: thrown.message,
      fix,
    } as const;
    return { manifests: [], blindSpots: [blindSpot(spot, thrown.digest)] };
  });
  return unitOf(one.type, portablePath(repository.named, one.folder), new Map([[one.file, rendered]]));
}

async function render(one: Buildable, renderer: ToolRenderer, values: readonly Buffer[]): Promise<Rendered> {
  const { files: repository, options } = renderer;
  const { folder, file, inputs } = one;
  const settings = (await inputs.noting(() => readSettings(inputs, file))) ?? {};
  if (one.type === "kustomization") {
    if (settings.kind !== "Component") return renderer.renderFolder(folder);
    const message = `cannot render ${repository.shown(folder)}: it is a component, and no kustomization here uses it`;
    throw new RenderError(message, inputs.digest());
  }
  // Under one name, the releases of several charts would seem to share their objects.
  const ownName = String(settings.name)
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 53)
    .replace(/^-|-$/g, "");
  const name = options.release ?? ((folder !== repository.named && ownName) || UNNAMED_RELEASE);
  const release = { name, namespace: options.defaultNamespace ?? "default", set: options.set };
  const rendered = await renderer.renderChart(folder, release, values);
  return values.length > 0 ? rendered : withOtherValues(rendered, one, release, renderer);
}

async function withOtherValues(
  usual: Rendered,
  chart: Buildable,
  release: HelmRelease,
  renderer: ToolRenderer,
): Promise<Rendered> {
  const blindSpots = [...usual.blindSpots];
  for (const path of chart.inputs.files.keys()) {
    if (!OTHER_VALUES.test(portablePath(chart.folder, path)) || renderer.isExcluded(path)) continue;
    const file = renderer.files.shown(path);
    try {
      const { manifests } = await renderer.renderChart(chart.folder, { ...release, valuesFiles: [path] });
      blindSpots.push(...otherValuesSpots(file, usual.manifests, manifests));
    } catch (thrown) {
      if (!(thrown instanceof RenderError)) throw thrown;
      const message = `with this values file: ${thrown.message}`;
      const fix = "ask with --values and all the files that it needs, or leave it out with --exclude";
      blindSpots.push(blindSpot({ type: "unrendered", file, line: 1, message, fix }, thrown.digest));
    }
  }
  return { ...usual, blindSpots };
}

async function inBatches<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += PARALLEL_BUILDS)
    // All are awaited, so that no tool or copy outlives a failure.
    for (const result of await Promise.allSettled(items.slice(at, at + PARALLEL_BUILDS).map(work))) {
      if (result.status === "rejected") throw result.reason;
      results.push(result.value);
    }
  return results;
}
