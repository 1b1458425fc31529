// The work on one object of Flux or Argo CD: what it applies, what that depends on, and what could not be learnt.
import { readFileSync } from "node:fs";
import { isJsonObject, type JsonObject } from "../../../base/json.ts";
import { decodeText } from "../../../base/text.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { builtInTypeOfKind } from "../../../model/kinds.ts";
import type { KubeObject } from "../../../model/objects.ts";
import { sortedJson } from "../../../wire/fields/field-set.ts";
import { contentOf, groupKind, inNamespace, mapAt, textAt } from "../../carriers/fields.ts";
import { blindSpotAt, describeObject } from "../../inventory/blind-spots.ts";
import type { BlindSpot } from "../../inventory/inventory.ts";
import type { Manifest } from "../../manifests/objects.ts";
import { yamlDocuments } from "../../manifests/yaml-documents.ts";
import { type HelmRelease, RenderError, type Rendered, type Renderer } from "../renderer.ts";
import type { Checkout } from "./checkout.ts";

export interface AppliedManifest extends Manifest {
  /** Set if it uses variables whose values could not be read. It then holds what is known of their sources. */
  readonly unreadVariables?: unknown;
}

export interface Surroundings {
  readonly renderer: Renderer;
  readonly checkout: Checkout;
  /** What the cluster is known to get so far, by `groupKind`. */
  readonly objects: ReadonlyMap<string, readonly AppliedManifest[]>;
}

const RENDER_IT = "render it yourself and add the output with -f, or ask the live cluster";

/** These say when and how patiently a controller applies, and not what. */
const SCHEDULING_FIELDS = new Set([
  ...["interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"],
  ...["maxHistory", "revisionHistoryLimit", "info"],
]);

export class Delivery {
  readonly manifest: AppliedManifest;
  readonly checkout: Checkout;
  readonly namespace: string;
  readonly spec: JsonObject;
  readonly #surroundings: Surroundings;
  readonly #gaps = new Map<string, string>();
  readonly #inputs: unknown[] = [];
  readonly #paths = new Set<string>();
  readonly #renderingSpots: BlindSpot[] = [];
  #dependsOnFiles = false;
  #usesSecret = false;

  constructor(manifest: AppliedManifest, surroundings: Surroundings) {
    this.manifest = manifest;
    this.checkout = surroundings.checkout;
    this.#surroundings = surroundings;
    this.namespace = this.#namespaceOf(manifest.object);
    this.spec = mapAt(manifest.object, "spec");
    this.dependOn(manifest);
  }

  /** Some of what is applied is unknown, so any change of the files that it comes from may change access unseen. */
  miss(reason: string, fix = RENDER_IT): void {
    this.#dependsOnFiles = true;
    this.doubt(reason, fix);
  }

  /** What is applied rests on an assumption, but a change of the files shows in the objects. */
  doubt(reason: string, fix: string, content?: unknown): void {
    this.#gaps.set(reason, fix);
    if (content !== undefined) this.#inputs.push(content);
  }

  /** A field that a later release of the controller added may change what is applied. */
  missUnknownFields(value: JsonObject, known: readonly string[], prefix: string): void {
    for (const field of Object.keys(value))
      if (!known.includes(field) && !SCHEDULING_FIELDS.has(field) && value[field] !== null)
        this.miss(`${prefix}.${field} is not evaluated`);
  }

  dependOn({ object, unreadVariables }: AppliedManifest): void {
    const spec = Object.entries(mapAt(object, "spec")).filter(([field]) => !SCHEDULING_FIELDS.has(field));
    this.#inputs.push([describeObject(object), { ...contentOf(object), spec: Object.fromEntries(spec) }]);
    if (unreadVariables === undefined) return;
    this.#inputs.push(unreadVariables);
    this.miss(`${describeObject(object)} uses variables whose values could not be read`);
  }

  dependOnPath(path: string): void {
    this.#paths.add(path);
  }

  /** `kind` is as `groupKind` gives it. */
  allOf(kind: string, namespace: string): AppliedManifest[] {
    return (this.#surroundings.objects.get(kind) ?? []).filter(({ object }) => this.#namespaceOf(object) === namespace);
  }

  /** As `find`, without depending on the object. */
  peek(kind: string, name: unknown, namespace = this.namespace): AppliedManifest[] {
    return this.allOf(kind, namespace).filter(({ object }) => object.metadata.name === name);
  }

  find(kind: string, name: unknown, namespace = this.namespace): KubeObject | undefined {
    const found = this.peek(kind, name, namespace);
    for (const manifest of found) this.dependOn(manifest);
    const object = found.at(-1)?.object;
    if (object && found.length > 1) this.miss(`${describeObject(object)} is written twice`, "keep one of them");
    this.#usesSecret ||= object?.kind === "Secret";
    return object;
  }

  /** The map in a file of the repository. It is empty, and a gap, where the file holds none. */
  readMap(path: string): JsonObject {
    this.dependOnPath(path);
    return this.parseMap(this.readText(path), this.checkout.nameOf(path) ?? "a file");
  }

  readText(path: string): string {
    try {
      return decodeText(readFileSync(path));
    } catch {
      this.miss(`${this.checkout.nameOf(path)} cannot be read as text`, "save it as UTF-8");
      return "";
    }
  }

  parseMap(text: string, what: string): JsonObject {
    const documents = parseDocuments(text);
    const [value = {}, ...more] = documents ?? [];
    if (documents && isJsonObject(value) && more.length === 0) return value;
    this.miss(`${what} is not one YAML map`, "correct it");
    return {};
  }

  /** Undefined if it could not be rendered. */
  renderFolder(path: string, how: Parameters<Renderer["renderFolder"]>[1]): Promise<Rendered | undefined> {
    return this.#render(path, (renderer) => renderer.renderFolder(path, how));
  }

  renderChart(path: string, release: HelmRelease): Promise<Rendered | undefined> {
    return this.#render(path, (renderer) => renderer.renderChart(path, release));
  }

  /** Takes on the blind spots of what was rendered, and returns its objects. */
  accept(rendered: Rendered | undefined): readonly Manifest[] {
    this.#renderingSpots.push(...(rendered?.blindSpots ?? []));
    return rendered?.manifests ?? [];
  }

  blindSpots(): BlindSpot[] {
    if (this.#gaps.size === 0) return this.#renderingSpots;
    const files = this.#dependsOnFiles ? Array.from(this.#paths, (path) => this.checkout.fingerprint(path)) : [];
    const what = {
      type: "unrendered",
      message: `what ${describeObject(this.manifest.object)} applies is not known in full: ${[...this.#gaps.keys()].join("; ")}`,
      fix: [...new Set(this.#gaps.values())].join("; "),
    } as const;
    const content = [[...new Set(this.#inputs.map((input) => sortedJson(input)))].sort(), files];
    return [blindSpotAt(this.manifest, what, content), ...this.#renderingSpots];
  }

  async #render(path: string, render: (renderer: Renderer) => Promise<Rendered>): Promise<Rendered | undefined> {
    const { renderer } = this.#surroundings;
    this.dependOnPath(path);
    if (renderer.options.raw) return void this.miss("files are read raw", "leave out --raw");
    try {
      return await render(renderer);
    } catch (thrown) {
      if (!(thrown instanceof RenderError)) throw thrown;
      this.#inputs.push(thrown.digest);
      const withheld = "it could not be rendered, and the cause may quote a Secret";
      return void this.miss(this.#usesSecret ? withheld : thrown.message);
    }
  }

  #namespaceOf(object: KubeObject): string {
    return textAt(object, "metadata.namespace") ?? this.#surroundings.renderer.options.defaultNamespace ?? "default";
  }
}

/** The values of the documents that are not empty, or undefined if the text is not YAML. */
export function parseDocuments(text: string): unknown[] | undefined {
  try {
    return yamlDocuments(text, "").map(({ value }) => value);
  } catch (thrown) {
    if (thrown instanceof UsageError) return undefined;
    throw thrown;
  }
}

/** Gives the namespace to the objects that have none. A custom kind is taken to be namespaced. */
export function withDefaultNamespace<T extends Manifest>(manifests: readonly T[], namespace: string | undefined): T[] {
  return manifests.map((manifest) => {
    const { apiVersion = "", kind = "", metadata } = manifest.object;
    const isNamespaced = builtInTypeOfKind(apiVersion, kind)?.namespaced ?? !kind.startsWith("Cluster");
    if (!namespace || metadata.namespace || !isNamespaced) return manifest;
    return { ...manifest, object: inNamespace(manifest.object, namespace) };
  });
}

/** Labels can aggregate a ClusterRole into another, and set a namespace's Pod Security level. */
export function withLabels<T extends Manifest>(manifests: readonly T[], added: JsonObject): readonly T[] {
  if (Object.keys(added).length === 0) return manifests;
  return manifests.map((manifest) => {
    const { object } = manifest;
    const labels = { ...mapAt(object, "metadata.labels"), ...added };
    return { ...manifest, object: { ...object, metadata: { ...object.metadata, labels } } };
  });
}

/** Objects with the same key are one object to a cluster. */
export function objectKey(object: KubeObject): string {
  return JSON.stringify([groupKind(object), object.metadata.namespace || "", object.metadata.name]);
}
