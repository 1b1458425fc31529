// Finds what the paths would apply, for each cluster that they describe.
import { basename, dirname } from "node:path";
import { equalJson } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { expandCarriers } from "../carriers/index.ts";
import type { SourceFolder } from "../inventory/inventory.ts";
import { isFolder, readFileBytes, refuseRepeatedStdin } from "../manifests/files.ts";
import { NoObjectsError, readNamed } from "../manifests/manifests.ts";
import type { Manifest } from "../manifests/objects.ts";
import { identityOf, MAX_ROOTS, sortIntoClusters, tooManyRoots } from "./clusters.ts";
import { followGitOps } from "./gitops/index.ts";
import { joinRendered } from "./plain-files.ts";
import type { Rendered, RenderOptions } from "./renderer.ts";
import { portablePath } from "./repository.ts";
import { createRenderer, type ToolRenderer } from "./tool-renderer.ts";
import { findUnits, isToolsOwnFile, type Unit, unitOf } from "./units.ts";

/** All that one cluster would get. */
export interface Root extends Rendered {
  /** Its folder, relative to the path that was named. Undefined where the paths describe one cluster. */
  readonly name?: string;
  readonly folders?: readonly SourceFolder[];
}

/** A unit with all that the GitOps objects in it apply, and the files that they take for that. */
interface Followed extends Rendered {
  readonly unit: Unit;
  readonly folder: string;
  readonly taken: ReadonlySet<string>;
}

/** There is always at least one. Each path lies over the ones before it, and `further` over them all. */
export async function readRoots(
  paths: readonly string[],
  given: RenderOptions,
  further: readonly Manifest[] = [],
): Promise<Root[]> {
  refuseRepeatedStdin(paths);
  const usedOptions = given.usedOptions ?? new Set<string>();
  const options = { ...given, usedOptions };
  const values = (options.values ?? []).map((path) => readFileBytes(path, path));
  let roots: Root[] = [{ manifests: [], blindSpots: [] }];
  for (const path of paths) roots = layOver(roots, await readPath(path, options, values));
  // A program's objects belong to no repository, so what they would apply is a blind spot.
  if (further.length > 0) {
    const { rendered } = await follow({ manifests: further, blindSpots: [] }, createRenderer(".", { raw: true }));
    roots = layOver(roots, [rendered]);
  }
  if (!given.usedOptions) refuseIdleOptions(options, usedOptions);
  return roots.map(({ manifests, blindSpots, ...root }) => {
    const expanded = expandCarriers(manifests, options.defaultNamespace);
    return { ...root, manifests: expanded.manifests, blindSpots: [...blindSpots, ...expanded.blindSpots] };
  });
}

/** An option without effect would let the user believe in an answer to another question. */
export function refuseIdleOptions(options: RenderOptions, used: ReadonlySet<string>): void {
  const noChart = options.raw ? "--raw renders no chart" : "no chart is rendered by itself here";
  const given: (readonly [string, unknown, string])[] = [
    ["--values", options.values?.length, noChart],
    ["--set", options.set?.length, noChart],
    ["--allow-remote", options.allowRemote, "no kustomization or chart is rendered here"],
    ...(options.exclude ?? []).map((glob) => [`--exclude ${glob}`, true, "it matches nothing in a folder"] as const),
  ];
  for (const [flag, isGiven, why] of given)
    if (isGiven && !used.has(flag)) throw new UsageError(`${flag} would do nothing: ${why}`);
}

async function readPath(path: string, options: RenderOptions, values: readonly Buffer[]): Promise<Root[]> {
  const isFile = path === "-" || !(await isFolder(path));
  if (isFile && !(await isToolsOwnFile(path))) {
    const rendered = { manifests: await readNamed(path), blindSpots: [] };
    return [(await follow(rendered, createRenderer(dirname(path), options))).rendered];
  }
  const renderer = createRenderer(isFile ? dirname(path) : path, options);
  const units = await findUnits(renderer, values, isFile ? basename(path) : undefined);
  if (units.length === 0)
    throw new NoObjectsError(`${path}: no .yaml, .yml or .json file in this folder holds a Kubernetes object`);
  const clusters = sortIntoClusters(await independentUnits(units, renderer), options.defaultNamespace);
  const roots: Root[] = [];
  for (const { name, members } of clusters) {
    const folders = members.map((member) => sourceFolderOf(member, renderer));
    roots.push({ ...(await joinCluster(members, renderer)), name, folders });
  }
  return roots;
}

function sourceFolderOf({ unit, manifests }: Followed, { files, options }: ToolRenderer): SourceFolder {
  const rbac = new Map<string, string>();
  for (const { object, file } of manifests) {
    const identity = object.apiVersion?.startsWith(`${RBAC_GROUP}/`) && identityOf(object, options.defaultNamespace);
    if (identity) rbac.set(identity, portablePath(files.shown(files.named), file));
  }
  return { folder: unit.folder, type: unit.type, rbac };
}

/** A root answers to its name, and else to any folder in it, so `b/prod` finds the one that is named `a/prod`. */
export function rootsCalled<T extends Pick<Root, "folders">>(
  roots: readonly T[],
  nameOf: (root: T) => string | undefined,
  given: string,
): T[] {
  const wanted = given.replace(/^\.\/|\/+$/g, "");
  const named = roots.filter((root) => nameOf(root) === wanted);
  if (named.length > 0) return named;
  const isWanted = ({ folder }: SourceFolder) => `${folder}/`.startsWith(`${wanted}/`);
  return roots.filter((root) => nameOf(root) !== undefined && root.folders?.some(isWanted));
}

async function follow(input: Rendered, shared: ToolRenderer): Promise<{ rendered: Rendered; taken: Set<string> }> {
  const renderer = shared.fork();
  const { manifests, blindSpots } = await followGitOps(input, renderer);
  if (renderer.missingTool) throw renderer.missingTool;
  return { rendered: { manifests, blindSpots }, taken: renderer.taken };
}

async function followUnit(unit: Unit, renderer: ToolRenderer): Promise<Followed> {
  const { rendered, taken } = await follow(unit, renderer);
  return { ...rendered, unit, folder: unit.folder, taken };
}

/** What a controller applies is no unit by itself. Of units that apply each other, the first stays. */
async function independentUnits(units: readonly Unit[], renderer: ToolRenderer): Promise<Followed[]> {
  const all: Followed[] = [];
  for (const unit of units) all.push(await followUnit(unit, renderer));
  const takes = ({ taken }: Followed, { unit }: Followed) => [...unit.parts.keys()].some((file) => taken.has(file));
  const appliers = all.filter(({ taken }) => taken.size > 0);
  const tops: Followed[] = [];
  for (const one of appliers.sort((a, b) => b.taken.size - a.taken.size || depthOf(a) - depthOf(b)))
    if (!tops.some((top) => [...one.unit.parts.keys()].every((file) => top.taken.has(file)))) tops.push(one);
  const kept: Followed[] = [];
  for (const one of all) {
    const takers = tops.filter((top) => top !== one && !(tops.includes(one) && takes(one, top)));
    const rest = without(one.unit, (file) => takers.some(({ taken }) => taken.has(file)));
    if (rest === one.unit) kept.push(one);
    else if (rest.parts.size > 0) kept.push(await followUnit(rest, renderer));
  }
  return kept;
}

function depthOf({ folder }: Followed): number {
  return folder.split("/").length;
}

function without(unit: Unit, isTaken: (file: string) => boolean): Unit {
  const parts = new Map([...unit.parts].filter(([file]) => !isTaken(file)));
  return parts.size === unit.parts.size ? unit : unitOf(unit.type, unit.folder, parts);
}

/** A GitOps object may need a source or a ConfigMap of another unit, so the cluster is followed again as a whole. */
async function joinCluster(members: readonly Followed[], renderer: ToolRenderer): Promise<Rendered> {
  const { options } = renderer;
  const joined = (units: readonly Unit[]) => follow(withoutCopies(units, options.defaultNamespace), renderer);
  const first = await joined(members.map(({ unit }) => unit));
  const applies = ({ unit, taken, blindSpots }: Followed) =>
    taken.size > 0 || blindSpots.length > unit.blindSpots.length;
  const units = members.map((one) => (applies(one) ? one.unit : without(one.unit, (file) => first.taken.has(file))));
  // A chart that a controller renders gets that controller's values.
  if (units.some(({ type, parts }) => type === "chart" && parts.size > 0) && !options.raw)
    options.usedOptions?.add("--values").add("--set");
  return (units.every((unit, at) => unit === members[at]?.unit) ? first : await joined(units)).rendered;
}

/** An object that several units hold alike, as from a common base, is applied once. */
function withoutCopies(units: readonly Unit[], defaultNamespace: string | undefined): Rendered {
  if (units.length < 2) return joinRendered(units);
  const first = new Map<string | undefined, { unit: Unit; manifest: Manifest }>();
  const manifests = units.flatMap((unit) =>
    unit.manifests.filter((manifest) => {
      const identity = identityOf(manifest.object, defaultNamespace);
      const earlier = first.get(identity);
      if (!earlier && identity) first.set(identity, { unit, manifest });
      return !earlier || earlier.unit === unit || !equalJson(earlier.manifest.object, manifest.object);
    }),
  );
  return { manifests, blindSpots: units.flatMap(({ blindSpots }) => blindSpots) };
}

/** Roots of one name go together. Any other may meet each root of the other path. */
function layOver(lower: readonly Root[], upper: readonly Root[]): Root[] {
  const has = (roots: readonly Root[], { name }: Root) => roots.some((root) => root.name === name);
  const pairs = lower.flatMap((below) =>
    upper
      .filter((above) => above.name === below.name || !(has(upper, below) && has(lower, above)))
      .map((above) => [below, above]),
  );
  if (pairs.length > MAX_ROOTS) throw tooManyRoots();
  return pairs.map((pair) => {
    const names = new Set(pair.flatMap(({ name }) => name ?? []));
    const folders = pair.flatMap((root) => root.folders ?? []);
    return { ...joinRendered(pair), folders, name: [...names].join("+") || undefined };
  });
}
