// What Flux's objects refer to: the source that holds their files, and the ConfigMaps and Secrets that hold their values.
import { posix } from "node:path";
import { equalJson, type JsonObject } from "../../../base/json.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { fieldAt, listAt, mapAt, mapsAt, textAt } from "../../carriers/fields.ts";
import type { Manifest } from "../../manifests/objects.ts";
import { repositoryId } from "./checkout.ts";
import type { Delivery } from "./delivery.ts";
import { type GitSource, isAtHand } from "./git-source.ts";
import { ignoreMatcher } from "./glob.ts";

export const SOURCE_GROUP = "source.toolkit.fluxcd.io";
/** The name and the namespace that `flux bootstrap` gives to the source that is the repository itself. */
const BOOTSTRAP = "flux-system";
const SOPS_VALUE = /^ENC\[/;

/** A path within a source, as found among the files at hand. */
export interface Located {
  readonly path: string;
  /** The folder that stands for the top of the source. */
  readonly top: string;
  /** Whether the source leaves out this file, which is given from the top of the repository. */
  readonly leavesOut: (file: string) => boolean;
}

/** Undefined, with a gap, if the path is not at hand. `namespace` is that of the object which has the reference. */
export function locate(delivery: Delivery, ref: JsonObject, path: string, namespace: string): Located | undefined {
  const inside = posix.join("/", path);
  const located = locateSource(delivery, ref, inside, textAt(ref, "namespace") ?? namespace);
  if (!located) return undefined;
  const found = delivery.checkout.find(inside, located.top);
  if (!found)
    delivery.miss(`its path ${path} is not in the repository`, "correct the path, or name the repository's top");
  return found === undefined ? undefined : { ...located, path: found };
}

/** Objects from a file that the source leaves out are counted, since only the controller knows what it does without it. */
export function noteLeftOut(delivery: Delivery, { leavesOut }: Located, manifests: readonly Manifest[]): void {
  const files = new Set(manifests.flatMap(({ file }) => delivery.checkout.nameOf(file) ?? []));
  const left = [...files].find(leavesOut);
  if (left) delivery.miss(`its source leaves out ${left}, which was read all the same`);
}

function locateSource(delivery: Delivery, ref: JsonObject, path: string, namespace: string) {
  const { kind, name } = ref;
  if (kind === "ExternalArtifact") return locateArtifact(delivery, String(name), path, namespace);
  const source = delivery.find(`${kind}.${SOURCE_GROUP}`, name, namespace);
  if (kind !== "GitRepository") return void delivery.miss(`the ${kind} ${name} that it comes from is not at hand`);
  if (!isAtHand(delivery, gitSource(delivery, source, name === BOOTSTRAP && namespace === BOOTSTRAP), path))
    return undefined;
  if (listAt(source, "spec.include").length > 0) {
    for (const name of mapsAt(source, "spec.include").map((entry) => textAt(entry, "repository.name")))
      delivery.find(`GitRepository.${SOURCE_GROUP}`, name, namespace);
    delivery.miss(`the GitRepository ${name} includes other repositories`);
  }
  const { checkout } = delivery;
  const file = checkout.findFile(".sourceignore");
  if (file) delivery.dependOnPath(file);
  const ignores = ignoreMatcher(`${file ? delivery.readText(file) : ""}\n${textAt(source, "spec.ignore") ?? ""}`);
  const sparse = listAt(source, "spec.sparseCheckout").map((folder) => posix.join("/", String(folder), "/"));
  const isSparse = (file: string) => sparse.length > 0 && !sparse.some((folder) => `/${file}`.startsWith(folder));
  return { top: checkout.top, leavesOut: (file: string) => ignores(file) || isSparse(file) };
}

function gitSource(delivery: Delivery, source: KubeObject | undefined, isNamedBootstrap: boolean): GitSource {
  if (!source) return { url: undefined, revision: "HEAD", isPinned: false, isBootstrap: isNamedBootstrap };
  const bootstrap = delivery.peek(`GitRepository.${SOURCE_GROUP}`, BOOTSTRAP, BOOTSTRAP).at(-1)?.object;
  const [url = "", bootstrapUrl] = [source, bootstrap].map((object) => textAt(object, "spec.url"));
  const isBootstrap =
    bootstrapUrl !== undefined &&
    repositoryId(url) === repositoryId(bootstrapUrl) &&
    equalJson(fieldAt(source, "spec.ref"), fieldAt(bootstrap, "spec.ref"));
  // The order is that of Flux's precedence.
  const [commit, name, semver, tag, branch] = ["commit", "name", "semver", "tag", "branch"].map((field) =>
    fieldAt(source, `spec.ref.${field}`) ? String(fieldAt(source, `spec.ref.${field}`)) : undefined,
  );
  const namedBranch = /^refs\/heads\/(.+)$/.exec(name ?? "")?.[1];
  const pin = commit ?? (namedBranch ? undefined : (name ?? semver ?? tag));
  const revision = pin ?? namedBranch ?? branch ?? "master";
  return { url, revision, isPinned: pin !== undefined, isBootstrap, bootstrapUrl };
}

/** An ArtifactGenerator's artifact is at hand if it copies whole folders of one source, and keeps how they lie. */
function locateArtifact(
  delivery: Delivery,
  name: string,
  path: string,
  namespace: string,
): Omit<Located, "path"> | undefined {
  const artifactIn = (object: KubeObject) => mapsAt(object, "spec.artifacts").find((entry) => entry.name === name);
  const generators = delivery.allOf("ArtifactGenerator.source.extensions.fluxcd.io", namespace);
  const generator = generators.find(({ object }) => artifactIn(object));
  if (!generator) return void delivery.miss(`the ExternalArtifact ${name} that it comes from is not at hand`);
  delivery.dependOn(generator);
  const copies = mapsAt(artifactIn(generator.object), "copy").map((copy) => {
    const [, alias, from = ""] = /^@([^/]+)\/(.*)$/.exec(String(copy.from)) ?? [];
    const source = mapsAt(generator.object, "spec.sources").find((entry) => entry.alias === alias) ?? {};
    return { source, folder: posix.join("/", from.replace(/[^/]*[*?[{].*/, "")), shift: shiftOf(copy, from) };
  });
  const [first] = copies;
  if (first?.shift !== undefined && first.source.kind === "GitRepository") {
    const { source, shift } = first;
    if (copies.every((copy) => copy.source === source && copy.shift === shift)) {
      const located = locate(delivery, source, posix.join(shift, path), namespace);
      const top = located && delivery.checkout.findFolder(shift);
      const isCopied = (file: string) => copies.some(({ folder }) => `/${file}`.startsWith(folder));
      return top ? { top, leavesOut: (file) => located.leavesOut(file) || !isCopied(file) } : undefined;
    }
  }
  for (const { source, folder } of copies) {
    const located = source.kind === "ExternalArtifact" ? undefined : locate(delivery, source, folder, namespace);
    if (located) delivery.dependOnPath(located.path);
  }
  return void delivery.miss(`the ExternalArtifact ${name} rearranges the files that it is made of`);
}

/** The folder of the source that is the artifact's top, if the copy is no more than a move of a whole folder. */
function shiftOf(copy: JsonObject, from: string): string | undefined {
  const folder = /^((?:[^*?[{]*\/)?)\*\*$/.exec(from)?.[1];
  const to = /^@artifact\/((?:.*\/)?)$/.exec(String(copy.to))?.[1];
  if (folder === undefined || to === undefined || Object.keys(copy).length > 2) return undefined;
  return `/${folder}`.endsWith(`/${to}`) ? `/${folder.slice(0, folder.length - to.length)}` : undefined;
}

/** The entries of a ConfigMap or a Secret. One that SOPS has encrypted is undefined. */
export function entriesOf(object: KubeObject): Map<string, string | undefined> {
  const read = (field: string, isBase64: boolean) =>
    Object.entries(mapAt(object, field)).map(([key, value]): [string, string | undefined] => {
      const text = isBase64 ? Buffer.from(String(value), "base64").toString() : String(value ?? "");
      // A file that was encrypted whole, for a generator, has SOPS's own section in it.
      const isEncrypted = SOPS_VALUE.test(String(value)) || text.includes("ENC[AES256_GCM,");
      return [key, isEncrypted ? undefined : text];
    });
  return new Map([...read("data", object.kind === "Secret"), ...read("stringData", false)]);
}
