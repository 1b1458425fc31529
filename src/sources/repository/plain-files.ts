// Reads the manifest files of a folder, and passes over the files of other tools.
import { existsSync, readlinkSync, statSync } from "node:fs";
import { UsageError } from "../../base/usage-error.ts";
import { blindSpot } from "../inventory/blind-spots.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import { decodeFile, MANIFEST_NAME, readFileBytes } from "../manifests/files.ts";
import { parseDocuments } from "../manifests/manifests.ts";
import { extractObjects, resemblesObject } from "../manifests/objects.ts";
import { textOf } from "./documents.ts";
import type { Rendered } from "./renderer.ts";
import { portablePath, type Repository } from "./repository.ts";

const NOTHING: Rendered = { manifests: [], blindSpots: [] };
const KIND_KEY = /\bkind["']?\s*:/;
const SIGNS_OF_RBAC = /\broleRef\b|\bkind["']?\s*:\s*["']?(?:Cluster)?Role|!!binary|\\[xuU]0*[67][\da-f]/;
const TEMPLATE = /\{\{|\{%|<%|%\{|^\s*#@/m;
const GENERATOR_NAME = /\.(?:jsonnet|libsonnet|cue|tf|j2|jinja2?|tpl|tmpl|gotmpl|template|envsubst|erb)$/i;
const GENERATES_RBAC = /\broleRef\b|\bkind["']?\s*[:=]\s*["']?(?:Cluster)?Role|"kubernetes_(?:cluster_)?role/;
const HELMFILE_NAME = /(?:^|[\\/])helmfile(?:\.d[\\/][^\\/]+)?\.ya?ml(?:\.gotmpl)?$/;

export interface PlainFile extends Rendered {
  /** Why a file that seems to hold objects could not be read, unless it is some tool's template. */
  readonly syntaxError?: UsageError;
}

export type Exclusion = (path: string) => boolean;

/** `onMatch` hears of each glob that leaves something out. */
export function exclusion(
  repository: Repository,
  globs: readonly string[],
  onMatch: (glob: string) => void,
): Exclusion {
  const patterns = globs.map((glob) => ({ glob, pattern: globPattern(glob) }));
  return (path) => {
    if (patterns.length === 0) return false;
    const names = [portablePath(repository.named, path), portablePath(".", repository.shown(path)), path];
    const matched = patterns.filter(({ pattern }) => names.some((name) => pattern.test(name)));
    for (const { glob } of matched) onMatch(glob);
    return matched.length > 0;
  };
}

/** As in .gitignore, a glob without a slash matches a name at any depth. */
function globPattern(glob: string): RegExp {
  const trimmed = glob.replace(/\/+$/, "");
  const wildcards: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };
  const source = trimmed.replace(/^\.\//, "").replace(/\*\*\/?|[^\w/]/g, (part) => wildcards[part] ?? `\\${part}`);
  return new RegExp(`${trimmed.includes("/") ? "^" : "(?:^|/)"}${source}$`);
}

/** Every file below the folder, and a blind spot for each link that could lead to manifests and was not followed. */
export function listFiles(
  repository: Repository,
  folder: string,
  how: { readonly skip: Exclusion; readonly recurse?: boolean },
): { files: string[]; badLinks: Map<string, BlindSpot> } {
  const badLinks = new Map<string, BlindSpot>();
  const onBadLink = (path: string, { message }: UsageError) => {
    if (!MANIFEST_NAME.test(path) && !(existsSync(path) && statSync(path).isDirectory())) return;
    const fix = "name what it leads to with -f, or leave it out with --exclude";
    const spot = { type: "unreadable", file: repository.shown(path), line: 1, message, fix } as const;
    badLinks.set(path, blindSpot(spot, readlinkSync(path)));
  };
  return { files: [...repository.walk(folder, { ...how, onBadLink })], badLinks };
}

export function readPlainFile(repository: Repository, path: string): PlainFile {
  const file = repository.shown(path);
  const content = readFileBytes(path, file);
  try {
    const documents = parseDocuments(decodeFile(content, file), file);
    if (!documents.some(({ value }) => resemblesObject(value))) return NOTHING;
    return { manifests: documents.flatMap((document) => extractObjects(document, file)), blindSpots: [] };
  } catch (thrown) {
    if (!(thrown instanceof UsageError)) throw thrown;
    const text = textOf(content);
    // An escaped letter or a binary scalar could spell any key.
    if (!(KIND_KEY.test(text) && text.includes("apiVersion")) && !SIGNS_OF_RBAC.test(text)) return NOTHING;
    const [, line = 1, problem] = /^(?::(\d+))?: (.*)/s.exec(thrown.message.slice(file.length)) ?? [];
    const message = `this file may hold objects, and was not read: ${problem ?? thrown.message}`;
    const fix = "correct it, or render it and add the output with -f, or leave it out with --exclude";
    const blindSpots = [blindSpot({ type: "unreadable", file, line: Number(line), message, fix }, text)];
    return { manifests: [], blindSpots, syntaxError: TEMPLATE.test(text) ? undefined : thrown };
  }
}

/** The blind spot for the input of a tool that is not run here, if it writes RBAC or installs charts. */
export function generatorSpot(repository: Repository, path: string): BlindSpot | undefined {
  const isHelmfile = HELMFILE_NAME.test(path);
  if (!isHelmfile && !GENERATOR_NAME.test(path)) return undefined;
  const file = repository.shown(path);
  const text = textOf(readFileBytes(path, file));
  if (!isHelmfile && !GENERATES_RBAC.test(text)) return undefined;
  const message = `this file ${isHelmfile ? "installs charts" : "writes RBAC"} through a tool that is not run here`;
  const fix = "render it and add the output with -f, and leave it out with --exclude";
  return blindSpot({ type: "unrendered", file, line: 1, message, fix }, text);
}

export function joinRendered(parts: readonly Rendered[]): Rendered {
  return { manifests: parts.flatMap((part) => part.manifests), blindSpots: parts.flatMap((part) => part.blindSpots) };
}
