// Copies a kustomization and all that it names, so that kustomize sees only what was checked. Each kustomization is
// written anew with the copy's paths, so no text that kustomize might read as an address is left in it.
// Upstream: sigs.k8s.io/kustomize/api/types/kustomization.go has the fields.
import { existsSync, statSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Manifest } from "../manifests/objects.ts";
import { asYaml, foldKey, foldKeys, listOf, merged, textOf, textsOf, valuesIn } from "./documents.ts";
import { helmTemplate, stageChart, stageRemoteChart } from "./helm.ts";
import type { RenderOptions } from "./renderer.ts";
import { type Inputs, isChart, KUSTOMIZATION_FILES } from "./repository.ts";

const ADDRESS = /^(?:git::|[a-z][a-z\d+.-]*:\/\/|[a-z][a-z\d-]*@|github\.com[/:])/i;
const BUILT_IN_PLUGIN = /^(?!Helm)\w+(?:Transformer|Generator)$/;
const FETCHABLE = /^(?:(?:git::)?https?:\/\/|github\.com\/)/i;

/** The copy's folder for the kustomization that is built. It is the first part. */
export const TOP = "_kv0_";

type Rewrite = (value: unknown) => unknown;

/** The kustomization that is being copied. */
interface Site {
  readonly folder: string;
  readonly file: string;
  /** Its folder in the copy. */
  readonly staged: string;
  /** The folders of the kustomizations that include it, and its own. */
  readonly chain: readonly string[];
}

export interface CopyOptions extends RenderOptions {
  /** Builds a kustomization that makes transformers. Without it no tool is run, and only the inputs are of use. */
  readonly build?: (folder: string) => Promise<readonly Manifest[]>;
}

export class KustomizationCopy {
  readonly files = new Map<string, string | Buffer>();
  /** The repository's path of each numbered part of the copy, such as `_kv3_`. */
  readonly sources = new Map<string, string>();
  /** The objects of the parts that are not copies of a file. */
  readonly made = new Map<string, readonly Manifest[]>();
  readonly #inputs: Inputs;
  readonly #options: CopyOptions;
  readonly #copied = new Map<string, string>();

  constructor(inputs: Inputs, options: CopyOptions) {
    this.#inputs = inputs;
    this.#options = options;
  }

  /**
   * Adds the kustomization that is built. As Flux and Argo CD do, it merges `overlay` into the folder's own
   * kustomization, or else into one that lists the manifests. Problems go to the inputs.
   */
  async addTop(folder: string, overlay: JsonObject = {}, manifests?: readonly Manifest[]): Promise<JsonObject> {
    const site = this.#newSite(folder, manifests ? folder : this.#fileIn(folder), []);
    const fields = await this.#rewrite(manifests ? overlay : merged(this.#read(site), overlay), site);
    return manifests ? { ...fields, resources: [this.#addMade(site, manifests)] } : fields;
  }

  /** Returns its folder in the copy. */
  async #addFolder(folder: string, chain: readonly string[]): Promise<string> {
    if (chain.includes(folder)) throw new UsageError(`${this.#shown(folder)} includes itself`);
    const known = this.#copied.get(folder);
    if (known) return known;
    const site = this.#newSite(folder, this.#fileIn(folder), chain);
    this.#copied.set(folder, site.staged);
    this.files.set(`${site.staged}/kustomization.yaml`, asYaml(await this.#rewrite(this.#read(site), site)));
    return site.staged;
  }

  #newSite(folder: string, file: string, chain: readonly string[]): Site {
    return { folder, file, staged: this.#newPart(file), chain: [...chain, folder] };
  }

  #fileIn(folder: string): string {
    const [file, second] = KUSTOMIZATION_FILES.map((name) => join(folder, name)).filter((path) => existsSync(path));
    if (!file) throw new UsageError(`${this.#shown(folder)} has no kustomization.yaml`);
    if (second) this.#inputs.problems.push(`${this.#shown(folder)} has more than one kustomization file`);
    return file;
  }

  #read({ file }: Site): JsonObject {
    const [fields = {}] = valuesIn(textOf(this.#inputs.read(file)), this.#shown(file));
    if (!isJsonObject(fields)) throw new UsageError(`${this.#shown(file)} is not a kustomization`);
    return fields;
  }

  async #rewrite(written: JsonObject, site: Site): Promise<JsonObject> {
    const file: Rewrite = (path) => this.#addFile(path, site);
    const base: Rewrite = (path) => this.#addBase(path, site);
    const plugin: Rewrite = (entry) => this.#addPlugins(entry, site);
    const withPath = this.#each((entry) => this.#map(entry, { path: file }));
    const generator = this.#each((entry) => this.#map(entry, this.#generatorFields(site)));
    const rewritten = await this.#map(written, {
      resources: this.#each(base),
      bases: this.#each(base),
      components: this.#each(base),
      crds: this.#each(file),
      configurations: this.#each(file),
      openapi: (entry) => this.#map(entry, { path: file }),
      patches: withPath,
      patchesjson6902: withPath,
      patchesstrategicmerge: this.#each((entry) => (isInline(entry) ? entry : file(entry))),
      replacements: withPath,
      configmapgenerator: generator,
      secretgenerator: generator,
      generators: this.#each(plugin),
      transformers: this.#each(plugin),
      validators: this.#each(plugin),
    });
    const { helmcharts, helmglobals, helmchartinflationgenerator } = foldKeys(written);
    const entries = Object.entries(rewritten as JsonObject);
    const fields = Object.fromEntries(entries.filter(([key]) => !foldKey(key).startsWith("helm")));
    if (helmchartinflationgenerator)
      this.#inputs.problems.push(`${this.#shown(site.file)} has helmChartInflationGenerator; write helmCharts`);
    const inflate = this.#each((chart) => this.#addChart(foldKeys(chart), foldKeys(helmglobals), site));
    const charts = listOf(await inflate(helmcharts));
    return charts.length > 0 ? merged(fields, { resources: charts }) : fields;
  }

  #generatorFields(site: Site): Record<string, Rewrite> {
    const file: Rewrite = (path) => this.#addFile(path, site);
    const keyed: Rewrite = (entry) => {
      const [, key = "", path] = /^([^=]*=)?(.*)$/s.exec(String(entry)) ?? [];
      return key + this.#addFile(path, site);
    };
    return { files: this.#each(keyed), envs: this.#each(file), env: file };
  }

  /** Rewrites the named fields, however their keys are spelt. */
  async #map(value: unknown, rewrites: Readonly<Record<string, Rewrite>>): Promise<unknown> {
    if (!isJsonObject(value)) return value;
    const entries: [string, unknown][] = [];
    const seen = new Set<string>();
    for (const [key, field] of Object.entries(value)) {
      if (seen.has(foldKey(key))) throw new UsageError(`the field ${JSON.stringify(key)} is given in two spellings`);
      seen.add(foldKey(key));
      const rewrite = field && Object.hasOwn(rewrites, foldKey(key)) ? rewrites[foldKey(key)] : undefined;
      entries.push([key, rewrite ? await this.#inputs.noting(() => rewrite(field)) : field]);
    }
    return Object.fromEntries(entries);
  }

  #each(rewrite: Rewrite): Rewrite {
    return async (list) => {
      if (!Array.isArray(list)) return list;
      const rewritten: unknown[] = [];
      for (const entry of list) if (entry !== null) rewritten.push(await this.#inputs.noting(() => rewrite(entry)));
      return rewritten;
    };
  }

  async #addBase(reference: unknown, site: Site): Promise<string> {
    const folder = this.#folderAt(reference, site);
    return folder ? `../${await this.#addFolder(folder, site.chain)}` : this.#addFile(reference, site);
  }

  #folderAt(reference: unknown, site: Site): string | undefined {
    if (ADDRESS.test(String(reference))) return undefined;
    const path = this.#pathOf(reference, site);
    const { repository } = this.#inputs;
    const isFolder = repository.attempt(path, () => statSync(path)).isDirectory();
    return isFolder ? repository.locateBase(path) : undefined;
  }

  /** The file goes below the kustomization's folder, since kustomize is left to refuse any file that does not. */
  #addFile(reference: unknown, site: Site): string {
    if (this.#options.allowRemote && FETCHABLE.test(String(reference))) return String(reference);
    const path = this.#pathOf(reference, site);
    const staged = `${this.#newPart(path)}/${basename(path)}`;
    this.files.set(`${site.staged}/${staged}`, this.#inputs.read(path));
    return staged;
  }

  #pathOf(reference: unknown, { folder, file }: Site): string {
    const text = String(reference);
    if (!ADDRESS.test(text) && !isAbsolute(text)) return resolve(folder, text);
    // An address may hold a password or a token.
    const named = `${this.#shown(file)} names ${JSON.stringify(text.replace(/(?<=\/\/)[^/]*@|\?.*/gs, ""))}`;
    if (isAbsolute(text) || /^(?:git::)?file:/i.test(text)) throw new UsageError(`${named}, which is no relative path`);
    const mayFetch = FETCHABLE.test(text) && !this.#options.allowRemote;
    throw new UsageError(`${named}, which is remote; ${mayFetch ? "give --allow-remote to fetch it" : "copy it here"}`);
  }

  /** An entry is a configuration's text, its file, or a kustomization that makes some. Only built-in ones may run. */
  async #addPlugins(entry: unknown, site: Site): Promise<string> {
    const file: Rewrite = (path) => this.#addFile(path, site);
    const rewrites = {
      ...this.#generatorFields(site),
      path: file,
      targetfilepath: file,
      paths: this.#each((path) => (isInline(path) ? path : file(path))),
      replacements: this.#each((replacement) => this.#map(replacement, { path: file })),
    };
    const checked: string[] = [];
    for (const config of await this.#pluginConfigs(entry, site)) {
      if (!isJsonObject(config)) throw new UsageError(`${this.#shown(site.file)} has a plug-in that is no object`);
      const { apiVersion, kind, items } = config;
      if (apiVersion !== "builtin" || items || !BUILT_IN_PLUGIN.test(String(kind)))
        await this.#refusePlugin(kind, site);
      // Without a value, this one takes the name of its folder, which is another in the copy.
      const defaults = kind === "ValueAddTransformer" ? { value: basename(site.folder) } : {};
      checked.push(asYaml(merged(defaults, (await this.#map(config, rewrites)) as JsonObject)));
    }
    const staged = `${this.#newPart(site.file)}/plugins.yaml`;
    this.files.set(`${site.staged}/${staged}`, checked.join("---\n"));
    return staged;
  }

  /** What a plug-in reads is not known, so the files beside it count as its inputs. */
  async #refusePlugin(kind: unknown, { file, folder }: Site): Promise<void> {
    const inputs = this.#inputs;
    inputs.problems.push(`${this.#shown(file)} uses the plug-in ${JSON.stringify(kind)}, and none is run`);
    for (const path of inputs.repository.walk(folder, { recurse: false, onBadLink() {} }))
      await inputs.noting(() => inputs.read(path));
  }

  async #pluginConfigs(entry: unknown, site: Site): Promise<unknown[]> {
    if (isInline(entry)) return valuesIn(entry, this.#shown(site.file));
    const folder = this.#folderAt(entry, site);
    if (!folder) {
      const path = this.#pathOf(entry, site);
      return valuesIn(textOf(this.#inputs.read(path)), this.#shown(path));
    }
    // Its own patches could write an address into a configuration, so what it makes is checked.
    await this.#addFolder(folder, site.chain);
    const made = this.#inputs.problems.length === 0 ? await this.#options.build?.(folder) : undefined;
    return (made ?? []).map(({ object }) => object);
  }

  /** Helm is run from here, because `--enable-helm` would let a kustomization choose Helm's flags and plug-ins. */
  async #addChart(wanted: JsonObject, globals: JsonObject, site: Site): Promise<string> {
    const { name, version, repo: address, valuesfile, valuesinline, valuesmerge } = wanted;
    const home = this.#pathOf(globals.charthome ?? "charts", site);
    const folder = [join(home, `${name}-${version}`, String(name)), join(home, String(name))].find(isChart);
    const chart = folder
      ? await stageChart(folder, this.#inputs, this.#options)
      : await this.#inputs.noting(() => stageRemoteChart(site.file, { name, version, address }, this.#options));
    const read = (path: unknown) => this.#inputs.read(this.#pathOf(path, site));
    const fromFile = valuesfile ? read(valuesfile) : (chart?.files.get("chart/values.yaml") ?? "");
    const inline = asYaml(valuesinline ?? {});
    const own =
      valuesmerge === "replace" ? [inline] : valuesmerge === "merge" ? [inline, fromFile] : [fromFile, inline];
    const values = [...own, ...textsOf(wanted.additionalvaluesfiles).map(read)];
    if (!chart || !this.#options.build || this.#inputs.problems.length > 0) return "";
    const flags = [
      ...(wanted.includecrds ? ["--include-crds"] : []),
      ...(wanted.skiptests ? ["--skip-tests"] : []),
      ...(wanted.skiphooks ? ["--no-hooks"] : []),
      ...(wanted.kubeversion ? [`--kube-version=${wanted.kubeversion}`] : []),
      ...textsOf(wanted.apiversions).map((apiVersion) => `--api-versions=${apiVersion}`),
    ];
    const release = String(wanted.releasename ?? wanted.nametemplate ?? "release-name");
    const request = {
      name: release,
      namespace: wanted.namespace ? String(wanted.namespace) : undefined,
      values,
      flags,
    };
    return this.#addMade(site, await helmTemplate(chart, request, this.#inputs, this.#options));
  }

  #addMade(site: Site, manifests: readonly Manifest[]): string {
    const part = this.#newPart(site.file);
    this.made.set(part, manifests);
    this.files.set(`${site.staged}/${part}/made.yaml`, manifests.map(({ object }) => asYaml(object)).join("---\n"));
    return `${part}/made.yaml`;
  }

  #newPart(source: string): string {
    const part = `_kv${this.sources.size}_`;
    this.sources.set(part, source);
    return part;
  }

  #shown(path: string): string {
    return this.#inputs.repository.shown(path);
  }
}

function isInline(entry: unknown): entry is string {
  return typeof entry === "string" && /\n|^\s*\{/.test(entry) && !ADDRESS.test(entry);
}
