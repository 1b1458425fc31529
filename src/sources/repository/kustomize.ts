// Builds a kustomization with `kustomize` or `kubectl kustomize`, and places each object in its source file.
import { isJsonObject, type JsonObject } from "../../base/json.ts";
import { UsageError } from "../../base/usage-error.ts";
import { parseDocuments } from "../manifests/manifests.ts";
import { extractObjects, type Manifest } from "../manifests/objects.ts";
import { textOf } from "./documents.ts";
import { placeAmong } from "./evidence.ts";
import { KustomizationCopy } from "./kustomization-copy.ts";
import { MissingToolError, type RenderOptions } from "./renderer.ts";
import { type Inputs, kustomizationIn } from "./repository.ts";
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
  const top = await inputs.noting(() => copy.addTop(folder, overlay, manifests));
  if (inputs.problems.length > 0) throw new UsageError(inputs.problems[0]);
  const explain = (complaint: string) =>
    lastCause(complaint).replace(STAGED_PATH, (_, part) => repository.shown(copy.sources.get(part) ?? folder));
  const { title, program, verb } = findKustomize(repository.shown(folder));
  const output = await runInSandbox(copy.files, [{ title, program, args: [verb, `./${top}`], explain }], options);
  const name = `the output of ${title} for ${repository.shown(folder)}`;
  const place = placer(copy, inputs, repository.shown(kustomizationIn(folder) ?? folder));
  return parseDocuments(output, name).flatMap((document) => extractObjects(document, name).map(place));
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

function placer(copy: KustomizationCopy, inputs: Inputs, kustomization: string): (built: Manifest) => Manifest {
  const written = new Map(copy.made);
  return ({ object: built }) => {
    const { annotations, ...metadata } = built.metadata;
    const { [ORIGIN]: origin, ...others } = isJsonObject(annotations) ? annotations : ({} as Record<string, string>);
    const object = {
      ...built,
      metadata: Object.keys(others).length > 0 ? { ...metadata, annotations: others } : metadata,
    };
    const part =
      String(origin)
        .match(/_kv\d+_/g)
        ?.at(-1) ?? "";
    const path = copy.sources.get(part);
    if (path === undefined) return { object, file: kustomization, line: 1 };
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
