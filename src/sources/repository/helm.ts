// Renders a chart with `helm template`, on a copy that holds the chart, its local dependencies and its values.
import { basename, dirname, join, resolve } from "node:path";
import { grouped } from "../../base/collections.ts";
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { DEFAULT_KUBE_VERSION } from "../../model/kube-version.ts";
import { parseDocuments } from "../manifests/manifests.ts";
import { extractObjects, type Manifest } from "../manifests/objects.ts";
import { foldKeys, listOf, readSettings, textOf } from "./documents.ts";
import { placeInTemplate } from "./evidence.ts";
import { type HelmRelease, MissingToolError, type RenderOptions } from "./renderer.ts";
import { CHART_FILE, type Inputs, portablePath } from "./repository.ts";
import { type Command, findProgram, runInSandbox } from "./sandbox.ts";

const CHART = "chart";
const MAX_STAGED_FILES = 50_000;
const CHART_ADDRESS = /^(?:https?|oci):\/\//;

export interface StagedChart {
  /** The chart's folder, or the file that names a remote chart. */
  readonly source: string;
  readonly files: Map<string, Buffer | string>;
  /** The repository's path of each file of the copy. */
  readonly sources: Map<string, string>;
  /** The copy's folder of each subchart, by the path that Helm prints for it. */
  readonly aliases: Map<string, string>;
  /** Arguments of the Helm commands that fetch what the repository lacks. */
  readonly fetches: string[][];
}

export interface TemplateRequest extends Omit<HelmRelease, "valuesFiles" | "values" | "namespace"> {
  readonly namespace?: string;
  /** The content of each values file, in order. */
  readonly values: readonly (Buffer | string)[];
  readonly flags?: readonly string[];
}

/** Problems go to `inputs`. No tool is run. */
export async function stageChart(folder: string, inputs: Inputs, options: RenderOptions): Promise<StagedChart> {
  const chart: StagedChart = { source: folder, files: new Map(), sources: new Map(), aliases: new Map(), fetches: [] };
  const { repository } = inputs;

  async function copy(from: string, to: string, above: readonly string[]): Promise<void> {
    if (above.includes(from)) throw new UsageError(`${repository.shown(from)} depends on itself`);
    const onBadLink = (_: string, { message }: UsageError) => inputs.problems.push(message);
    for (const path of repository.walk(from, { onBadLink })) {
      if (chart.files.size > MAX_STAGED_FILES) throw new UsageError(`it has more than ${MAX_STAGED_FILES} files`);
      const staged = `${to}/${portablePath(from, path)}`;
      chart.files.set(staged, inputs.read(path));
      chart.sources.set(staged, path);
    }
    await addDependencies(from, to, [...above, from]);
  }

  async function addDependencies(from: string, to: string, above: readonly string[]): Promise<void> {
    const present = subchartsOf(chart, to, inputs);
    for (const { name, alias, version, repository: address } of dependenciesOf(chart, to, inputs)) {
      const place = present.get(String(name)) ?? `${to}/charts/dependency-${present.size}`;
      if (!present.has(String(name)))
        await inputs.noting(async () => {
          if (String(address).startsWith("file://"))
            await copy(repository.locateBase(resolve(from, String(address).slice("file://".length))), place, above);
          else chart.fetches.push(pullArguments({ name, version, address }, `${to}/charts`, options));
        });
      present.set(String(name), place);
      chart.aliases.set(`${to}/charts/${alias ?? name}`, place);
    }
  }

  await inputs.noting(() => copy(repository.locateBase(folder), CHART, []));
  return chart;
}

/** A chart that a kustomization names by its repository. */
export function stageRemoteChart(source: string, wanted: JsonObject, options: RenderOptions): StagedChart {
  const fetch = [...pullArguments(wanted, "pulled", options), "--untar"];
  return { source, files: new Map(), sources: new Map(), aliases: new Map(), fetches: [fetch] };
}

function pullArguments({ name, version, address }: JsonObject, into: string, options: RenderOptions): string[] {
  if (typeof name !== "string" || !/^\w[\w.-]*$/.test(name))
    throw new UsageError("it names a chart without a plain name");
  if (typeof address !== "string" || !CHART_ADDRESS.test(address))
    throw new UsageError(`the chart ${name} is not in charts/, and has no https or oci address to fetch it from`);
  if (!options.allowRemote)
    throw new UsageError(`the chart ${name} is not in the repository; put it in charts/, or give --allow-remote`);
  const where = address.startsWith("oci:") ? [`${address.replace(/\/$/, "")}/${name}`] : [name, `--repo=${address}`];
  return ["pull", ...where, ...(version ? [`--version=${version}`] : []), `--destination=${into}`];
}

/** With the versions of the lock file, which are the ones that `helm dependency build` would fetch. */
function dependenciesOf({ sources }: StagedChart, folder: string, inputs: Inputs): JsonObject[] {
  const listedIn = (name: string) => {
    const path = sources.get(`${folder}/${name}`);
    return path === undefined ? [] : listOf(readSettings(inputs, path).dependencies).map(foldKeys);
  };
  const locked = ["Chart.lock", "requirements.lock"].flatMap(listedIn);
  return [CHART_FILE, "requirements.yaml"].flatMap(listedIn).map((wanted) => {
    return { ...wanted, version: (locked.find(({ name }) => name === wanted.name) ?? wanted).version };
  });
}

/** The folder or archive of each chart in `charts/`, by its name. */
function subchartsOf({ sources }: StagedChart, folder: string, inputs: Inputs): Map<string, string> {
  const found = new Map<string, string>();
  for (const [staged, path] of sources) {
    const archived = /^(.+?)(?:-v?\d+\.\d+.*)?\.tgz$/.exec(basename(staged))?.[1];
    if (archived && dirname(staged) === `${folder}/charts`) found.set(archived, staged);
    else if (basename(staged) === CHART_FILE && dirname(dirname(staged)) === `${folder}/charts`)
      found.set(String(readSettings(inputs, path).name), dirname(staged));
  }
  return found;
}

/** Hooks are among the objects. */
export async function helmTemplate(
  chart: StagedChart,
  request: TemplateRequest,
  inputs: Inputs,
  options: RenderOptions,
): Promise<Manifest[]> {
  const shown = inputs.repository.shown(chart.source);
  const program = findProgram("helm");
  if (!program) throw new MissingToolError(`${shown} needs helm, which is not on the PATH; install it, or give --raw`);
  const files = new Map(chart.files);
  for (const [index, content] of request.values.entries()) files.set(`values-${index + 1}.yaml`, content);
  const pulled = chart.files.size === 0 ? `pulled/${basename(chart.fetches[0]?.[1] ?? "")}` : undefined;
  const template = [
    "template",
    // A values schema can refer to any file or address, and Helm would load it.
    "--skip-schema-validation",
    `--kube-version=${options.kubeVersion ?? DEFAULT_KUBE_VERSION}.0`,
    ...(request.namespace ? [`--namespace=${request.namespace}`] : []),
    ...request.values.map((_, index) => `--values=values-${index + 1}.yaml`),
    ...(request.set ?? []).map((assignment) => `--set=${assignment}`),
    ...(request.setString ?? []).map((assignment) => `--set-string=${assignment}`),
    ...(request.flags ?? []),
    // After this, a release's name cannot pass for a flag.
    "--",
    request.name,
    `./${pulled ?? CHART}`,
  ];
  for (const fetch of chart.fetches) {
    const into = fetch.find((argument) => argument.startsWith("--destination="))?.split("=")[1];
    files.set(`${into}/.keep`, "");
  }
  const commands = [...chart.fetches, template].map(
    (args): Command => ({ title: `helm ${args[0]}`, program, args, explain }),
  );
  return manifestsOf(await runInSandbox(files, commands, options), chart, inputs);
}

function explain(complaint: string): string {
  return complaint.includes("unknown flag: --skip-schema-validation") ? "Helm 3.16 or later is needed" : complaint;
}

function manifestsOf(output: string, chart: StagedChart, inputs: Inputs): Manifest[] {
  const { repository } = inputs;
  const name = `the output of helm template for ${repository.shown(chart.source)}`;
  const lines = output.split("\n");
  let read = 0;
  let printed = "";
  const made = parseDocuments(output, name).flatMap((document) => {
    for (; read < document.line; read++) printed = /^# Source: [^/]+\/(.+)/.exec(lines[read] ?? "")?.[1] ?? printed;
    const path = sourceOf(printed, chart);
    return extractObjects(document, name).map(({ object, duplicateFields }) => ({ object, duplicateFields, path }));
  });
  const siblings = grouped(made, ({ path, object }) => `${object.kind} ${path}`);
  return made.map((entry) => {
    const { object, duplicateFields, path } = entry;
    const content = path.endsWith(".tgz") ? undefined : inputs.files.get(path);
    const ofKind = siblings.get(`${object.kind} ${path}`) ?? [];
    const line = content ? placeInTemplate(textOf(content), object, ofKind.indexOf(entry), ofKind.length) : 1;
    return { object, file: repository.shown(path), line, ...(duplicateFields && { duplicateFields }) };
  });
}

/** A template inside an archive is placed at the archive, and a fetched one at the file that names its chart. */
function sourceOf(printed: string, { source, sources, aliases }: StagedChart): string {
  let staged = CHART;
  for (const part of printed.split("/")) {
    staged = aliases.get(`${staged}/${part}`) ?? `${staged}/${part}`;
    const path = sources.get(staged);
    if (path) return path;
  }
  return sources.size > 0 ? join(source, CHART_FILE) : source;
}

/** Only `helm test` creates it. One that is also a hook of another kind is created at that time too. */
export function isTestHook({ object }: Manifest): boolean {
  const { annotations } = object.metadata;
  const hooks = isJsonObject(annotations) ? annotations["helm.sh/hook"] : undefined;
  return typeof hooks === "string" && hooks.split(",").every((hook) => /^test(?:-success)?$/i.test(hook.trim()));
}
