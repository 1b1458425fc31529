// The Renderer that runs the real tools. It builds each thing once, and tells which files went into it.
import { dirname, join, resolve } from "node:path";
import type { JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { builtInTypeOfKind } from "../../model/kinds.ts";
import { MANIFEST_NAME } from "../manifests/files.ts";
import type { Manifest } from "../manifests/objects.ts";
import { branchSpots, lookupSpots, templatesOf } from "./chart-branches.ts";
import { renderInstall } from "./chart-install.ts";
import { asYaml } from "./documents.ts";
import { helmTemplate, isTestHook, type StagedChart, stageChart } from "./helm.ts";
import { kustomize, surveyKustomization } from "./kustomize.ts";
import { type Exclusion, exclusion, joinRendered, listFiles, readPlainFile } from "./plain-files.ts";
import {
  type FolderOptions,
  type HelmRelease,
  MissingToolError,
  RenderError,
  type Rendered,
  type Renderer,
  type RenderOptions,
} from "./renderer.ts";
import { CHART_FILE, Inputs, isWithin, KUSTOMIZATION_FILES, kustomizationIn, Repository } from "./repository.ts";

const RAW = "--raw runs no tool";

interface Build {
  readonly outcome: Rendered | RenderError | MissingToolError;
  readonly files: readonly string[];
}

/** `folder` is the one that the user named. */
export function createRenderer(folder: string, options: RenderOptions = {}): ToolRenderer {
  return new ToolRenderer(new Repository(folder), options, new Map());
}

export class ToolRenderer implements Renderer {
  readonly repository: string;
  readonly files: Repository;
  readonly options: RenderOptions;
  readonly isExcluded: Exclusion;
  /** The files that went into what this renderer has rendered. */
  readonly taken = new Set<string>();
  /** Kept here as well as thrown, so that no caller can turn it into a blind spot. */
  missingTool?: MissingToolError;
  readonly #builds: Map<string, Promise<Build>>;

  constructor(files: Repository, options: RenderOptions, builds: Map<string, Promise<Build>>) {
    this.repository = files.top;
    this.files = files;
    this.options = options;
    this.isExcluded = exclusion(files, options.exclude ?? [], (glob) => options.usedOptions?.add(`--exclude ${glob}`));
    this.#builds = builds;
  }

  /** Shares the builds, and has taken no file yet. */
  fork(): ToolRenderer {
    return new ToolRenderer(this.files, this.options, this.#builds);
  }

  renderFolder(path: string, how: FolderOptions = {}): Promise<Rendered> {
    const overlay = Object.values(how.overlay ?? {}).some((field) => field !== undefined) ? how.overlay : undefined;
    return this.#once(path, ["folder", overlay, how.recurse, how.only], (inputs) => {
      const folder = this.files.locate(path);
      if (kustomizationIn(folder)) return this.#kustomize(inputs, folder, overlay);
      return this.#plainFolder(inputs, folder, { ...how, overlay });
    });
  }

  /** `usersValues` are files that the user named, which may lie outside the repository. */
  renderChart(path: string, release: HelmRelease, usersValues: readonly Buffer[] = []): Promise<Rendered> {
    return this.#once(path, ["chart", release, usersValues.length], async (inputs) => {
      const chart = await stageChart(path, inputs, this.options);
      const { valuesFiles = [], values: inline, ...rest } = release;
      const values: (Buffer | string)[] = [];
      for (const file of valuesFiles) await inputs.noting(() => values.push(inputs.read(resolve(path, file))));
      if (inline) values.push(asYaml(inline));
      for (const [index, content] of usersValues.entries()) inputs.files.set(`--values ${index}`, content);
      values.push(...usersValues);
      if (this.options.raw) throw new UsageError(RAW);
      this.options.usedOptions?.add("--allow-remote");
      if (inputs.problems.length > 0) throw new UsageError(inputs.problems[0]);
      const render = async (staged: StagedChart, flags: readonly string[]) => {
        const request = { ...rest, values, flags: ["--include-crds", ...flags] };
        const manifests = await helmTemplate(staged, request, inputs, this.options);
        return manifests
          .filter((manifest) => !isTestHook(manifest))
          .map((made) => inNamespace(made, release.namespace));
      };
      const [templates, { installation }] = [templatesOf(chart, inputs), this.options];
      const lookups = { manifests: [], blindSpots: lookupSpots(templates, inputs, [rest, inline]) };
      const file = this.files.shown(join(path, CHART_FILE));
      if (installation)
        return joinRendered([lookups, await renderInstall(chart, file, templates, installation, render)]);
      const manifests = await render(chart, []);
      const renderWith = (flags: readonly string[]) => inputs.noting(() => render(chart, flags));
      return joinRendered([lookups, { manifests, blindSpots: await branchSpots(templates, manifests, renderWith) }]);
    });
  }

  async #kustomize(inputs: Inputs, folder: string, overlay?: JsonObject, manifests?: readonly Manifest[]) {
    const request = { folder, overlay, manifests };
    if (this.options.raw) {
      await surveyKustomization(request, inputs, this.options);
      throw new UsageError(RAW);
    }
    this.options.usedOptions?.add("--allow-remote");
    return { manifests: await kustomize(request, inputs, this.options), blindSpots: [] };
  }

  /** As in Flux, a kustomization further down is built, and stands for all in its folder. */
  async #plainFolder(inputs: Inputs, folder: string, { overlay, recurse = false, only }: FolderOptions) {
    const { files: found, badLinks } = listFiles(this.files, folder, { skip: this.isExcluded, recurse });
    const wanted = only && new Set(only);
    const files = wanted ? found.filter((file) => wanted.has(this.files.locate(file))) : found;
    const holders = (names: readonly string[]) =>
      files.filter((file) => names.some((name) => file === join(dirname(file), name))).map((file) => dirname(file));
    const all = [...new Set(holders(KUSTOMIZATION_FILES))];
    const nested = all.filter((inner) => !all.some((outer) => outer !== inner && isWithin(outer, inner)));
    const templates = holders([CHART_FILE]).map((chart) => join(chart, "templates"));
    const parts: Rendered[] = [{ manifests: [], blindSpots: [...badLinks.values()] }];
    for (const file of files) {
      if (!MANIFEST_NAME.test(file) || nested.some((inner) => isWithin(inner, file))) continue;
      const part = readPlainFile(this.files, file);
      // A chart that lies here is not installed by that, and what does not parse of it is not applied.
      if (part.manifests.length === 0 && templates.some((inner) => isWithin(inner, file))) continue;
      if (part.manifests.length + part.blindSpots.length > 0) inputs.read(file);
      parts.push(part);
    }
    for (const inner of nested)
      parts.push((await inputs.noting(() => this.#kustomize(inputs, inner))) ?? joinRendered([]));
    if (inputs.problems.length > 0) throw new UsageError(inputs.problems[0]);
    const plain = joinRendered(parts);
    if (!overlay || plain.manifests.length === 0) return plain;
    return { ...(await this.#kustomize(inputs, folder, overlay, plain.manifests)), blindSpots: plain.blindSpots };
  }

  async #once(path: string, how: unknown, render: (inputs: Inputs) => Promise<Rendered>): Promise<Rendered> {
    const key = JSON.stringify([path, how]);
    const build = this.#builds.get(key) ?? this.#build(path, render);
    this.#builds.set(key, build);
    const { outcome, files } = await build;
    for (const file of files) this.options.renderedFiles?.add(file);
    if (outcome instanceof MissingToolError) this.missingTool = outcome;
    if (outcome instanceof UsageError) throw outcome;
    for (const file of files) this.taken.add(file);
    return outcome;
  }

  async #build(path: string, render: (inputs: Inputs) => Promise<Rendered>): Promise<Build> {
    const inputs = new Inputs(this.files);
    const outcome = await render(inputs).catch((thrown) => {
      if (!(thrown instanceof UsageError)) throw thrown;
      if (thrown instanceof MissingToolError) return thrown;
      return new RenderError(`cannot render ${this.files.shown(path)}: ${thrown.message}`, inputs.digest());
    });
    return { outcome, files: [...inputs.files.keys()] };
  }
}

/** Helm installs an object without a namespace in the release's. A custom kind is taken to be namespaced. */
function inNamespace(manifest: Manifest, namespace: string): Manifest {
  const { object } = manifest;
  const type = builtInTypeOfKind(object.apiVersion ?? "", object.kind ?? "");
  if (object.metadata.namespace || type?.namespaced === false || object.kind?.startsWith("Cluster")) return manifest;
  return { ...manifest, object: { ...object, metadata: { ...object.metadata, namespace } } };
}
