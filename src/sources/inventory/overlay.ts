// Takes in manifests one at a time, as a server would, and notes what it refuses, drops or replaces.

import { equalJson } from "../../base/json.ts";
import type { KubeObject, ResourceId } from "../../model/objects.ts";
import { formatCauses, StatusError } from "../../model/status.ts";
import { SECRETS } from "../../model/types/core.ts";
import { CRDS } from "../../model/types/crd.ts";
import type { Role } from "../../model/types/rbac.ts";
import { MAX_GENERATE_NAME_LENGTH } from "../../registry/verbs/create.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { BOOTSTRAP_TYPE } from "../../tokens/bootstrap-secret.ts";
import { TOKEN_SECRET_TYPE } from "../../tokens/legacy-secret.ts";
import { coerceToSchema, FieldTypeError } from "../../wire/coerce.ts";
import type { Manifest } from "../manifests/objects.ts";
import { filterFields, POD_STATUS } from "./allow-list.ts";
import { createOffline, decodeOffline, isExported, offlineContext, validateExported } from "./as-stored.ts";
import { blindSpot, blindSpotAt, describeObject } from "./blind-spots.ts";
import { type ControllerKind, controllerKindOf, filterControllerObject } from "./controller-objects.ts";
import { findPlaceholder, hasDeferredData } from "./gaps.ts";
import type { BlindSpot, InventoryItem, SourceProblem } from "./inventory.ts";
import {
  filterObject,
  filterStoredObject,
  type KeptKind,
  keptKindOf,
  onlyRestricts,
  whyUnserved,
} from "./kept-kinds.ts";

export class Overlay {
  readonly items = new Map<string, InventoryItem>();
  readonly problems: SourceProblem[] = [];
  readonly blindSpots: BlindSpot[] = [];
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
    const controllerKind = kind ? undefined : controllerKindOf(manifest.object);
    if (kind) this.#addKept(kind, manifest);
    else if (controllerKind) this.#addControllerObject(controllerKind, manifest);
    else this.#addUnknown(manifest);
  }

  #addControllerObject(kind: ControllerKind, manifest: Manifest): void {
    const object = filterControllerObject(kind, manifest.object, this.#defaultNamespace);
    const placeholder = findPlaceholder(manifest, object);
    if (placeholder) this.blindSpots.push(placeholder);
    this.#put(kind.resource, object, manifest);
  }

  #addKept(kind: KeptKind, manifest: Manifest): void {
    try {
      const object = this.#stored(kind, manifest);
      const placeholder = isExported(manifest.object) ? undefined : findPlaceholder(manifest, object);
      if (placeholder) this.blindSpots.push(placeholder);
      this.#put(kind.type.id, object, manifest);
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) throw thrown;
      const causes = thrown.reason === "Invalid" ? thrown.details?.causes : undefined;
      const field = thrown instanceof FieldTypeError ? thrown.field : causes?.[0]?.field;
      this.#note(manifest, "refused", causes ? formatCauses(causes) : thrown.message, field);
      if (givesAccess(kind, manifest.object))
        this.#noteRefusal(manifest, filterFields(manifest.object, kind.fields) as KubeObject, field);
    }
  }

  #addUnknown(manifest: Manifest): void {
    const { object } = manifest;
    const unserved = whyUnserved(object);
    if (unserved) {
      this.#note(manifest, "refused", unserved);
      this.#noteRefusal(manifest, object, "apiVersion");
    } else {
      // A variable or SOPS can hide which kind it is.
      const hidden = findPlaceholder(manifest, { apiVersion: object.apiVersion, kind: object.kind, metadata: {} });
      if (hidden) this.blindSpots.push(blindSpot(hidden, object));
    }
  }

  /** The message names only the field, since the server's own could quote a secret. */
  #noteRefusal(manifest: Manifest, kept: KubeObject, field: string | undefined): void {
    const message = `${describeObject(manifest.object)} would be refused${field ? ` for its ${field}` : ""}, and is left out`;
    const refusal = { type: "refused", message, fix: 'correct it; "kubevouch lint" gives the cause' } as const;
    this.blindSpots.push(findPlaceholder(manifest, kept) ?? blindSpotAt(manifest, refusal, kept));
  }

  #stored(kind: KeptKind, manifest: Manifest): KubeObject {
    const given = partToDecode(kind, manifest.object);
    const namespace = this.#namespaceOf(given, kind);
    if (kind.type.id === SECRETS && hasDeferredData(given))
      return filterStoredObject(kind, {
        type: "Opaque",
        ...given,
        metadata: { ...given.metadata, namespace },
      } as KubeObject);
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

  #put(resource: ResourceId, object: KubeObject, manifest: Manifest): void {
    const key = keyOf(resource, object.metadata);
    const earlier = this.#fromFiles.get(key);
    if (earlier) this.#note(manifest, "duplicate", `this replaces the one at ${earlier.file}:${earlier.line}`);
    const replaced = earlier && this.items.get(key)?.object;
    if (replaced && !equalJson(accessPart(replaced), accessPart(object))) {
      const message = `${describeObject(object)} is also written, differently, at ${earlier.file}:${earlier.line}`;
      const duplicate = {
        type: "duplicate",
        message,
        fix: "keep one of the two, since either may be applied last",
      } as const;
      this.blindSpots.push(blindSpotAt(manifest, duplicate, [replaced, object]));
    }
    const { file, line, ruleLines } = manifest;
    const lines = ruleLines && ruleLines.length === (object as Role).rules?.length ? { ruleLines } : {};
    this.#fromFiles.set(key, manifest);
    this.items.set(key, { resource, object, origin: { from: "file", file, line, ...lines } });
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

/** Nothing is gained through a CRD or a policy, nor through a Secret that is no credential. */
function givesAccess({ type }: KeptKind, object: KubeObject & { type?: unknown }): boolean {
  if (type.id === SECRETS) return object.type === TOKEN_SECRET_TYPE || object.type === BOOTSTRAP_TYPE;
  return type.id !== CRDS && !onlyRestricts(type.id);
}

/** Of metadata, only a ClusterRole's labels change what is granted. Many tools label one Namespace in their own way. */
function accessPart({ metadata, ...content }: KubeObject): unknown {
  if (content.kind === "CustomResourceDefinition") return {};
  return JSON.parse(
    JSON.stringify({ ...content, labels: content.kind === "ClusterRole" ? metadata.labels : undefined }),
  );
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
