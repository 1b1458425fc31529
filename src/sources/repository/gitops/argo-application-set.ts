// The Applications that an ApplicationSet of Argo CD makes, where the repository alone determines them.
import { posix } from "node:path";
import { isJsonObject, type JsonObject, own } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { fieldAt, listAt, mapAt, mapStrings, mapsAt, someValue, textAt, textsAt } from "../../carriers/fields.ts";
import type { Manifest } from "../../manifests/objects.ts";
import { isSourceAtHand } from "./argo-application.ts";
import { type Delivery, parseDocuments } from "./delivery.ts";
import { mergeValues } from "./flux-helm-release.ts";
import { mayBeThisRepository } from "./git-source.ts";
import { globMatcher } from "./glob.ts";

const MAX_APPLICATIONS = 2000;
const PLACEHOLDER = /\{\{([^{}]*)\}\}/g;
/** The part of Go's templates that only looks a value up: `.a.b`, or `index .a.b 1`. */
const GO_LOOK_UP = /^(?:\.([\w.]+)|index \.([\w.]+) (\d+))$/;

/** Thrown at what cannot be known from the repository. Its message goes on from "what it applies is not known". */
class Unknowable extends Error {}

export async function applyApplicationSet(delivery: Delivery): Promise<readonly Manifest[]> {
  const { spec, manifest, namespace } = delivery;
  const applications = mapsAt(spec, "generators").flatMap((generator) => {
    try {
      if (spec.templatePatch) throw new Unknowable("its templatePatch is not evaluated");
      const override = Object.values(generator).map((options) => mapAt(options, "template"));
      const template = override.reduce(mergeValues, mapAt(spec, "template"));
      return generate(delivery, generator).map((parameters) => fill(delivery, template, parameters));
    } catch (thrown) {
      if (!(thrown instanceof Unknowable)) throw thrown;
      delivery.miss(thrown.message);
      return [];
    }
  });
  dependOnNamedPaths(delivery);
  return applications.map((application) => {
    const metadata = { ...mapAt(application, "metadata"), namespace };
    const object = { apiVersion: "argoproj.io/v1alpha1", kind: "Application", metadata, spec: application.spec };
    return { object: object as KubeObject, file: manifest.file, line: manifest.line };
  });
}

/** An Application that was not made could have read anything below the fixed start of a path. */
function dependOnNamedPaths(delivery: Delivery): void {
  const urls: string[] = [];
  const paths: string[] = [];
  someValue(delivery.spec, (value) => {
    urls.push(...[textAt(value, "repoURL") ?? []].flat());
    const folder = textAt(value, "path");
    const files = textsAt(value, "helm.valueFiles").map((file) =>
      /^[$/]/.test(file) ? file.replace(/^\$[^/]*/, "") : posix.join(folder ?? "", file),
    );
    paths.push(...[folder ?? [], files].flat());
    return false;
  });
  if (!urls.some((url) => url.includes("{{") || mayBeThisRepository(delivery, url))) return;
  // A template that starts with the git generator's own path stays within that generator's patterns.
  for (const path of paths.filter((path) => !/^\/?\{\{\s*(?:\.path\.)?path\s*\}\}/.test(path) || paths.length === 1)) {
    const found = delivery.checkout.find(path.replace(/[^/]*[*?[{].*/s, ""));
    if (found) delivery.dependOnPath(found);
  }
}

function generate(delivery: Delivery, generator: JsonObject): JsonObject[] {
  const [type, ...more] = Object.keys(generator);
  if (more.length > 0) throw new Unknowable("a generator's selector is not evaluated");
  const options = mapAt(generator, type ?? "");
  if (type === "list" && !options.elementsYaml) return mapsAt(options, "elements");
  if (type === "git") return generateFromGit(delivery, options);
  if (type !== "matrix") throw new Unknowable(`its ${type} generator is not evaluated`);
  const [first = {}, second = {}] = mapsAt(options, "generators");
  let count = 0;
  return generate(delivery, first).flatMap((outer) => {
    const inner = generate(delivery, fill(delivery, second, outer, true));
    count += inner.length;
    if (count > MAX_APPLICATIONS) throw new Unknowable(`it makes more than ${MAX_APPLICATIONS} Applications`);
    return inner.map((parameters) => mergeValues(parameters, outer));
  });
}

function generateFromGit(delivery: Delivery, git: JsonObject): JsonObject[] {
  const wantsFolders = listAt(git, "directories").length > 0;
  const patterns = mapsAt(git, wantsFolders ? "directories" : "files").map(({ path, exclude }) => {
    // Files are matched as `git ls-files` does, whose star crosses folders.
    return { path: String(path), exclude, matches: globMatcher(String(path), !wantsFolders) };
  });
  const { checkout } = delivery;
  const everything = checkout.list(checkout.top).filter(({ isFolder }) => isFolder === wantsFolders);
  const paths = everything
    .map(({ path }) => path)
    .filter((path) => !wantsFolders || !/(?:^|\/)\./.test(path))
    .filter((path) => {
      const matching = patterns.filter(({ matches }) => matches(path));
      return matching.length > 0 && !matching.some(({ exclude }) => exclude);
    });
  const start = patterns[0]?.path.replace(/[^/]*[*?[{].*/s, "") || (paths[0] ?? ".");
  if (!isSourceAtHand(delivery, git.repoURL, git.revision, start)) return [];
  const found = paths.flatMap((path) => {
    if (wantsFolders) return [pathParameters(delivery, git, path)];
    const located = pathParameters(delivery, git, posix.dirname(path), posix.basename(path));
    return readParameters(delivery, path).map((parameters) => ({ ...parameters, ...located }));
  });
  return found.map((parameters) =>
    mergeValues(parameters, fill(delivery, { values: mapAt(git, "values") }, parameters)),
  );
}

function readParameters(delivery: Delivery, path: string): JsonObject[] {
  const file = delivery.checkout.findFile(path);
  const documents = file === undefined ? undefined : parseDocuments(delivery.readText(file));
  const entries = [documents?.[0] ?? {}].flat();
  if (documents && entries.every(isJsonObject)) return entries;
  throw new Unknowable(`${path} holds no parameters`);
}

function pathParameters({ spec }: Delivery, git: JsonObject, path: string, filename?: string): JsonObject {
  const normalize = (name: string) =>
    name
      .toLowerCase()
      .replace(/[^-a-z\d.]/g, "-")
      .replace(/^[-.]+|[-.]+$/g, "");
  const basename = posix.basename(path);
  const segments = path.split("/");
  const names = {
    basename,
    basenameNormalized: normalize(basename),
    ...(filename && { filename, filenameNormalized: normalize(filename) }),
  };
  const flat = [
    ["path", path],
    ...Object.entries(names).map(([key, name]) => [`path.${key}`, name]),
    ...segments.map((segment, index) => [`path[${index}]`, segment]),
  ];
  const parameters = spec.goTemplate ? { path: { path, segments, ...names } } : Object.fromEntries(flat);
  const prefix = textAt(git, "pathParamPrefix");
  return prefix ? { [prefix]: parameters } : parameters;
}

/** With `keepsUnknown`, what these parameters do not set is left for those of a later generator. */
function fill({ spec }: Delivery, template: JsonObject, parameters: JsonObject, keepsUnknown = false): JsonObject {
  const flat = new Map(flatten(parameters, ""));
  const lookUp = (expression: string) => {
    if (!spec.goTemplate) return flat.get(expression);
    const [, path, list, index] = GO_LOOK_UP.exec(expression) ?? [];
    if (list) return listAt(parameters, list)[Number(index)];
    return path === undefined ? undefined : (own(parameters, path) ?? fieldAt(parameters, path));
  };
  return mapStrings(template, (text) =>
    text.replace(PLACEHOLDER, (written, expression: string) => {
      const value = lookUp(expression.trim());
      if (value !== undefined && typeof value !== "object") return String(value);
      // Without Go's templates, Argo CD leaves an unknown parameter as it is.
      if (keepsUnknown || !spec.goTemplate) return written;
      throw new Unknowable("its template has an expression that is not evaluated");
    }),
  ) as JsonObject;
}

function flatten(value: unknown, path: string): [string, unknown][] {
  if (typeof value !== "object" || value === null) return [[path, value]];
  return Object.entries(value).flatMap(([key, member]) => flatten(member, path ? `${path}.${key}` : key));
}
