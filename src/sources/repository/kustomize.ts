// Builds a kustomization with `kustomize` or `kubectl kustomize`, and places each object in its source file.

import type { JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { KubeObject } from "../../model/objects.ts";
import { parseDocuments } from "../manifests/manifests.ts";
import { extractObjects, type Manifest } from "../manifests/objects.ts";
import { asYaml, merged, textOf } from "./documents.ts";
import { placeAmong } from "./evidence.ts";
import { KustomizationCopy, TOP } from "./kustomization-copy.ts";
import { MissingToolError, type RenderOptions } from "./renderer.ts";
import type { Inputs } from "./repository.ts";
import { findProgram, runInSandbox } from "./sandbox.ts";

const ORIGIN = "config.kubernetes.io/origin";
const STAGED_PATH = /(?:\.\.\/|_kv\d+_\/)*(_kv\d+_)(?:\/[^\s'":]*)?/g;

export interface KustomizeRequest {
  readonly folder: string;
  readonly overlay?: JsonObject;
  /** What the overlay applies to, for a folder without a kustomization. */
  readonly manifests?: readonly Manifest[];
}

/** Reads all that the kustomization names into `inputs`, and runs no tool. */
export async function surveyKustomization(request: KustomizeRequest, inputs: Inputs, options: RenderOptions) {
  const copy = new KustomizationCopy(inputs, options);
  await inputs.noting(() => copy.addTop(request.folder, request.overlay, request.manifests));
}

/** A failure is a UsageError with the cause. */
export async function kustomize(
  request: KustomizeRequest,
  inputs: Inputs,
  options: RenderOptions,
): Promise<Manifest[]> {
  const { folder, overlay, manifests } = request;
  const { repository } = inputs;
  const build = (other: string) => kustomize({ folder: other }, inputs, options);
  const copy = new KustomizationCopy(inputs, { ...options, build });
  const fields = await inputs.noting(() => copy.addTop(folder, overlay, manifests));
  if (inputs.problems.length > 0) throw new UsageError(inputs.problems[0]);
  const explain = (complaint: string) =>
    lastCause(complaint).replace(STAGED_PATH, (_, part) => repository.shown(copy.sources.get(part) ?? folder));
  const { title, program, verb } = findKustomize(repository.shown(folder));
  const name = `the output of ${title} for ${repository.shown(folder)}`;
  const run = async (more: JsonObject) => {
    const files = new Map(copy.files).set(`${TOP}/kustomization.yaml`, asYaml(merged(fields ?? {}, more)));
    const output = await runInSandbox(files, [{ title, program, args: [verb, `./${TOP}`], explain }], options);
    return parseDocuments(output, name).flatMap((document) => extractObjects(document, name));
  };
  // A patch can select by the annotations that give the origins, so the objects come from a build without them.
  const [built, annotated] = await Promise.allSettled([run({}), run({ buildMetadata: ["originAnnotations"] })]);
  if (built.status === "rejected") throw built.reason;
  const origins = annotated.status === "fulfilled" ? annotated.value : [];
  return built.value.map(placer(copy, origins, inputs));
}

function findKustomize(folder: string): { title: string; program: string; verb: string } {
  const own = findProgram("kustomize");
  if (own) return { title: "kustomize build", program: own, verb: "build" };
  const kubectl = findProgram("kubectl");
  if (kubectl) return { title: "kubectl kustomize", program: kubectl, verb: "kustomize" };
  throw new MissingToolError(
    `${folder} needs kustomize or kubectl, and neither is on the PATH; install one, or give --raw`,
  );
}

/** kustomize tells its whole way down to the fault, and quotes a patch or an object, which may hold a Secret. */
function lastCause(complaint: string): string {
  const cause = complaint.split(/recursed accumulation of path '[^']*': /).at(-1) ?? "";
  return cause.replace(/\[patch: ".*"\]|(?<=in object ).*|map\[.*\]/gs, "…");
}

function placer(
  copy: KustomizationCopy,
  annotated: readonly Manifest[],
  inputs: Inputs,
): (built: Manifest) => Manifest {
  const nameOf = ({ kind, metadata }: KubeObject) => `${kind}/${metadata.namespace}/${metadata.name}`;
  const origins = new Map(annotated.map(({ object }) => [nameOf(object), object.metadata.annotations?.[ORIGIN]]));
  const written = new Map(copy.made);
  return ({ object }) => {
    const parts = String(origins.get(nameOf(object))).match(/_kv\d+_/g) ?? [];
    const part = parts.filter((other) => copy.sources.has(other)).at(-1) ?? TOP;
    const path = copy.sources.get(part) ?? "";
    const file = inputs.repository.shown(path);
    if (!written.has(part)) written.set(part, objectsIn(inputs.files.get(path), file));
    return { object, ...placeAmong(written.get(part) ?? [], object, file) };
  };
}

function objectsIn(content: Buffer | undefined, file: string): Manifest[] {
  try {
    return parseDocuments(content ? textOf(content) : "", file).flatMap((document) => extractObjects(document, file));
  } catch (thrown) {
    // kustomize has read the file, so only the line is lost.
    if (thrown instanceof UsageError) return [];
    throw thrown;
  }
}
