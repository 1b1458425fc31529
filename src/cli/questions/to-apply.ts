// Renders what a user would apply by hand, for `preflight --install` and `run -f`. Unlike a question's sources, this
// leaves out what Flux, Argo CD or OLM would go on to make of it.
import { basename, dirname } from "node:path";
import { UsageError } from "../../base/usage-error.ts";
import { isFolder, readFileBytes } from "../../sources/manifests/files.ts";
import { NoObjectsError } from "../../sources/manifests/manifests.ts";
import { sortIntoClusters } from "../../sources/repository/clusters.ts";
import { joinRendered, listFiles } from "../../sources/repository/plain-files.ts";
import type { Rendered, RenderOptions } from "../../sources/repository/renderer.ts";
import { CHART_FILE, KUSTOMIZATION_FILES } from "../../sources/repository/repository.ts";
import { createRenderer } from "../../sources/repository/tool-renderer.ts";
import { findUnits, isToolsOwnFile } from "../../sources/repository/units.ts";

const TOOL_FILES = [CHART_FILE, ...KUSTOMIZATION_FILES];

/** Resolves to undefined for plain manifests, which are applied as they are and in the order of their files. */
export async function renderToApply(path: string, options: RenderOptions): Promise<Rendered | undefined> {
  const isFile = path === "-" || !(await isFolder(path));
  if (isFile && !(await isToolsOwnFile(path))) return undefined;
  const renderer = createRenderer(isFile ? dirname(path) : path, options);
  const { files } = listFiles(renderer.files, renderer.files.named, { skip: renderer.isExcluded });
  if (!options.exclude && !files.some((file) => TOOL_FILES.includes(basename(file)))) return undefined;
  const values = (options.values ?? []).map((file) => readFileBytes(file, file));
  const units = await findUnits(renderer, values, isFile ? basename(path) : undefined);
  if (units.length === 0) throw new NoObjectsError(`${path}: nothing in this folder holds a Kubernetes object`);
  const names = sortIntoClusters(units, options.defaultNamespace).map(({ name }) => name);
  if (names.length > 1)
    throw new UsageError(`${path} describes several clusters; give the folder of one of these: ${names.join(", ")}`);
  if (units.some(({ type }) => type === "chart")) options.usedOptions?.add("--values").add("--set");
  return joinRendered(units);
}
