// Manifests as people have them: files, folders and standard input, in JSON or YAML.
// Upstream: k8s.io/cli-runtime/pkg/resource/visitor.go.
import { basename } from "node:path";
import { UsageError } from "../../base/usage-error.ts";
import { problemAt, type SourceDocument } from "./document.ts";
import { findManifestFiles, isFolder, readText, refuseRepeatedStdin, STANDARD_INPUT } from "./files.ts";
import { parseJsonDocuments } from "./json-documents.ts";
import { extractObjects, isKustomization, type Manifest, resemblesObject } from "./objects.ts";
import { yamlDocuments } from "./yaml-documents.ts";

const TOOL_FILE = /^(?:kustomization|values|Chart)\.ya?ml$/;

/** A path that was read in full, and holds nothing of Kubernetes. */
export class NoObjectsError extends UsageError {}

/**
 * Reads each path in order: a file, a folder with all below it, or "-" for standard input. A path that cannot be
 * read in full, or holds nothing of Kubernetes, is a UsageError. In a folder, other tools' files are passed over.
 */
export async function readManifests(paths: readonly string[]): Promise<Manifest[]> {
  refuseRepeatedStdin(paths);
  const found: Manifest[][] = [];
  for (const path of paths) found.push(await (path !== "-" && (await isFolder(path)) ? readFolder : readNamed)(path));
  return found.flat();
}

export async function readNamed(path: string): Promise<Manifest[]> {
  const file = path === "-" ? STANDARD_INPUT : path;
  const documents = parseDocuments(await readText(path), file);
  const kustomization = documents.find(({ value }) => isKustomization(value));
  if (kustomization)
    throw problemAt(file, kustomization.line, "this is a kustomization; pipe `kubectl kustomize FOLDER` to `-f -`");
  if (documents.length === 0)
    throw new NoObjectsError(`${file}:1: there is no Kubernetes object here; give a file that has one`);
  return documents.flatMap((document) => extractObjects(document, file));
}

async function readFolder(folder: string): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for await (const file of findManifestFiles(folder)) {
    const documents = await readDocumentsInFolder(file);
    if (documents.some(({ value }) => resemblesObject(value)))
      found.push(documents.flatMap((document) => extractObjects(document, file)));
  }
  if (found.length > 0) return found.flat();
  throw new NoObjectsError(`${folder}: no .yaml, .yml or .json file in this folder holds a Kubernetes object`);
}

/** A tool's file need not parse. If it does, its content decides, so that no object can hide behind such a name. */
async function readDocumentsInFolder(file: string): Promise<SourceDocument[]> {
  const text = await readText(file);
  try {
    return parseDocuments(text, file);
  } catch (thrown) {
    if (thrown instanceof UsageError && TOOL_FILE.test(basename(file)) && !/^kind:/m.test(text)) return [];
    throw thrown;
  }
}

export function parseDocuments(text: string, file: string): SourceDocument[] {
  return parseJsonDocuments(text) ?? yamlDocuments(text, file);
}
