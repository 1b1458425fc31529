// Lays manifests over a base: the default roles, a live cluster or a snapshot.

import { buildCustomKinds } from "../../crd/custom-kinds.ts";
import { cloneDefaultPolicy } from "../../model/default-policy.ts";
import { isBuiltIn, type ResourceType } from "../../model/kinds.ts";
import { DEFAULT_KUBE_VERSION, type KubeVersion } from "../../model/kube-version.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { formatCauses, StatusError } from "../../model/status.ts";
import { CRDS, type CustomResourceDefinition } from "../../model/types/crd.ts";
import type { Role } from "../../model/types/rbac.ts";
import { MAX_GENERATE_NAME_LENGTH } from "../../registry/create.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { coerceToSchema, FieldTypeError } from "../../wire/coerce.ts";
import type { Manifest } from "../manifests/objects.ts";
import { filterFields, POD_STATUS } from "./allow-list.ts";
import { createOffline, decodeOffline, isExported, offlineContext, validateExported } from "./as-stored.ts";
import type { BlindSpot, ClusterState, Inventory, InventoryItem, SourceProblem } from "./inventory.ts";
import { filterObject, type KeptKind, keptKindOf, whyUnserved } from "./kept-kinds.ts";

function defaultItems(): InventoryItem[] {
  return cloneDefaultPolicy().map(({ resource, object }) => {
    return { resource, object: filterObject(keptKindOf(object) as KeptKind, object), origin: { from: "defaults" } };
  });
}

export interface BuildOptions {
  readonly defaultNamespace?: string;
  readonly base?: ClusterState;
  /** Takes the place of the base's version. */
  readonly kubeVersion?: KubeVersion;
  readonly root?: string;
  /** What could not be learnt when the manifests were read. */
  readonly blindSpots?: readonly BlindSpot[];
}

/** A later object replaces an earlier one of the same name, unless it is refused. */
export function buildInventory(manifests: readonly Manifest[], options: BuildOptions = {}): Inventory {
  const { defaultNamespace = "default", base, root } = options;
  const kubeVersion = options.kubeVersion ?? base?.kubeVersion ?? DEFAULT_KUBE_VERSION;
  const builder = new InventoryBuilder(base?.items ?? defaultItems(), defaultNamespace);
  // Pods come last, because admission reads their ServiceAccounts.
  for (const manifest of manifests) if (manifest.object.kind !== "Pod") builder.add(manifest);
  for (const manifest of manifests) if (manifest.object.kind === "Pod") builder.add(manifest);
  const items = [...builder.items.values()];
  return {
    items,
    extraTypes: items.flatMap(typesDefinedBy),
    problems: builder.problems,
    unread: base?.unread ?? [],
    blindSpots: [...(base?.blindSpots ?? []), ...(options.blindSpots ?? [])],
    kubeVersion,
    distribution: base?.distribution,
    root,
  };
}

class InventoryBuilder {
  readonly items = new Map<string, InventoryItem>();
  readonly problems: SourceProblem[] = [];
  readonly #defaultNamespace: string;
  readonly #fromFiles = new Map<string, Manifest>();
  #generatedNames = 0;
  /** A ServiceAccount that no manifest declares is assumed to exist, and to be empty. */
  readonly #serviceAccounts: ObjectReader = {
    get: <T>(resource: ResourceId, namespace: string, name: string) =>
      (this.items.get(keyOf(resource, { namespace, name }))?.object ?? { metadata: { namespace, name } }) as T,
    list: () => [],
  };

  constructor(base: readonly InventoryItem[], defaultNamespace: string) {
    this.#defaultNamespace = defaultNamespace;
    for (const item of base) this.items.set(keyOf(item.resource, item.object.metadata), item);
  }

  add(manifest: Manifest): void {
    const kind = keptKindOf(manifest.object);
    const unserved = kind ? undefined : whyUnserved(manifest.object);
    if (unserved) this.#note(manifest, "refused", unserved);
    try {
      if (kind) this.#put(kind, this.#stored(kind, manifest), manifest);
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) throw thrown;
      const causes = thrown.reason === "Invalid" ? thrown.details?.causes : undefined;
      const field = thrown instanceof FieldTypeError ? thrown.field : causes?.[0]?.field;
      this.#note(manifest, "refused", causes ? formatCauses(causes) : thrown.message, field);
    }
  }

  #stored(kind: KeptKind, manifest: Manifest): KubeObject {
    const given = partToDecode(kind, manifest.object);
    const namespace = this.#namespaceOf(given, kind);
    // Decoding warns of each field that it drops. Few objects draw a warning, so only those are searched for them.
    let searched = false;
    const ctx = offlineContext(kind, namespace, () => {
      if (!searched) this.#noteDropped(manifest, coerceToSchema(given, kind.schema).unknownFields);
      searched = true;
    });
    for (const field of manifest.duplicateFields ?? [])
      this.#note(manifest, "duplicate", `${field} is written twice, and only the last counts`, field);
    const object = decodeOffline(ctx, given);
    this.#giveName(object);
    if (isExported(object)) validateExported(ctx, object);
    else createOffline(ctx, object, this.#serviceAccounts);
    return filterObject(kind, object);
  }

  #namespaceOf({ metadata }: KubeObject, kind: KeptKind | undefined): string {
    return kind?.type.namespaced ? String(metadata.namespace || this.#defaultNamespace) : "";
  }

  #giveName({ metadata }: KubeObject): void {
    if (metadata.name || !metadata.generateName) return;
    metadata.name =
      metadata.generateName.slice(0, MAX_GENERATE_NAME_LENGTH) + String(++this.#generatedNames).padStart(5, "x");
  }

  #put({ type }: KeptKind, object: KubeObject, manifest: Manifest): void {
    const key = keyOf(type.id, object.metadata);
    const earlier = this.#fromFiles.get(key);
    if (earlier) this.#note(manifest, "duplicate", `this replaces the one at ${earlier.file}:${earlier.line}`);
    const { file, line, ruleLines } = manifest;
    const lines = ruleLines && ruleLines.length === (object as Role).rules?.length ? { ruleLines } : {};
    this.#fromFiles.set(key, manifest);
    this.items.set(key, { resource: type.id, object, origin: { from: "file", file, line, ...lines } });
  }

  #noteDropped(manifest: Manifest, fields: readonly string[]): void {
    for (const field of fields)
      this.#note(manifest, "dropped-field", `a ${manifest.object.kind} has no field ${field}, so it is dropped`, field);
  }

  #note(
    { object, file, line, ruleLines }: Manifest,
    problem: SourceProblem["problem"],
    message: string,
    field?: string,
  ): void {
    const { name, generateName } = object.metadata;
    const ruleLine = ruleLines?.[Number(/^rules\[(\d+)\]/.exec(field ?? "")?.[1])];
    const namespace = this.#namespaceOf(object, keptKindOf(object));
    const named = {
      kind: object.kind ?? "",
      name: [name, generateName].find((text) => typeof text === "string") ?? "",
      ...(namespace && { namespace }),
    };
    this.problems.push({
      problem,
      file,
      line: ruleLine ?? line,
      ...named,
      ...(field && problem !== "refused" && { field }),
      message,
    });
  }
}

/** Leaves out a CRD's schemas, and the fields of an exported object that a server wrote and would refuse as input. */
function partToDecode(kind: KeptKind, object: KubeObject): KubeObject {
  if (kind.type.id === CRDS) return filterObject(kind, object);
  if (!isExported(object)) return object;
  const metadata = { ...object.metadata, managedFields: undefined };
  return { ...object, metadata, status: filterFields(object.status, POD_STATUS) };
}

function keyOf(resource: ResourceId, { namespace = "", name }: KubeObject["metadata"]): string {
  return `${resource}/${namespace}/${name}`;
}

function typesDefinedBy({ resource, object }: InventoryItem): ResourceType[] {
  if (resource !== CRDS) return [];
  const crd = object as CustomResourceDefinition;
  const { served } = buildCustomKinds(crd, crd.spec.names, () => undefined);
  return Array.from(served.values(), ({ type }) => type).filter(
    ({ id }) => id === object.metadata.name && !isBuiltIn(id),
  );
}
