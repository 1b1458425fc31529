// The `scale` subresource, served as a kind that is stored inside its parent, so that the generic verbs work on it.
// Upstream: k8s.io/kubernetes/pkg/registry/apps/deployment/storage/storage.go.

import { cloneJson, isJsonObject, type JsonObject, own, setOwn } from "../../base/json.ts";
import { invalidValue } from "../../model/causes.ts";
import { apiVersionOf, type KubeObject, type ManagedFieldsEntry } from "../../model/objects.ts";
import { formatLabelSelector } from "../../model/selector-syntax.ts";
import type { LabelSelector } from "../../model/selectors.ts";
import { builtInSchema, type ServedKind } from "../../registry/catalog.ts";
import { splitFieldPath, valueAtPath } from "../../registry/field-paths.ts";
import type { Strategy } from "../../registry/strategy.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { difference, type FieldSet, intersection, LEAF, union } from "../../wire/fields/field-set.ts";
import { type Manager, managerId, readManagers, writeManagers } from "../../wire/fields/managers.ts";

interface Scale extends KubeObject {
  spec?: { replicas?: number };
  status?: { replicas: number; selector?: string };
}

const SCALE = { group: "autoscaling", version: "v1", kind: "Scale" };
const WORKLOAD_PATHS = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };

export function scaleKind(objects: ObjectReader, parent: ServedKind): ServedKind {
  const { resource, read, write, checkWritable, converter } = parent.storage;
  // If the parent is no longer the one that the Scale was made from, the commit fails on its revision.
  const parentOf = ({ metadata: { namespace = "", name = "" } }: KubeObject): KubeObject =>
    read(objects.get(resource, namespace, name) ?? { metadata: { namespace, name } });
  const strategy: Strategy<Scale> = {
    name: parent.strategy.name,
    subresources: {
      scale: {
        // Labels and finalizers are ignored. The uid is copied only so that a mismatch is refused.
        take(result, { spec, metadata: { uid } }, old) {
          result.spec = spec;
          result.metadata = { ...old.metadata, uid };
        },
      },
    },
    async validate(scale, _old, _subresource, warn, mustBeQuick) {
      const replicas = scale.spec?.replicas ?? 0;
      if (replicas < 0) return [invalidValue("spec.replicas", replicas, "must not be negative")];
      const old = parentOf(scale);
      return (await parent.strategy.validate?.(applyScale(parent, old, scale), old, "", warn, mustBeQuick)) ?? [];
    },
  };
  return {
    type: { ...parent.type, ...SCALE, subresources: [{ name: "scale", kind: SCALE, verbs: [] }] },
    parent,
    schema: builtInSchema(SCALE),
    strategy: strategy as Strategy,
    storage: {
      resource,
      checkWritable,
      converter,
      read: (stored) => buildScale(parent, read(stored)),
      write: (scale) => write(applyScale(parent, parentOf(scale), scale as Scale)),
    },
    shown: ({ metadata: { managedFields, ...metadata }, ...scale }) => ({ ...scale, metadata }),
  };
}

function buildScale(kind: ServedKind, object: KubeObject): Scale {
  const { specReplicasPath, statusReplicasPath } = kind.custom?.scale ?? WORKLOAD_PATHS;
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const count = (path: string): number => Number(valueAtPath(object, path)) || 0;
  return {
    apiVersion: "autoscaling/v1",
    kind: "Scale",
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      managedFields: managedFieldsForScale(kind, object),
    },
    spec: { replicas: count(specReplicasPath) || undefined },
    status: { replicas: count(statusReplicasPath), selector: formatScaleSelector(kind, object) || undefined },
  };
}

function formatScaleSelector({ custom, type }: ServedKind, object: KubeObject): string {
  if (custom)
    return String((custom.scale?.labelSelectorPath && valueAtPath(object, custom.scale.labelSelectorPath)) ?? "");
  const selector = valueAtPath(object, ".spec.selector") ?? {};
  return formatLabelSelector((type.group === "" ? { matchLabels: selector } : selector) as LabelSelector);
}

function applyScale(kind: ServedKind, old: KubeObject, scale: Scale): KubeObject {
  const { specReplicasPath } = kind.custom?.scale ?? WORKLOAD_PATHS;
  const steps = splitFieldPath(specReplicasPath);
  const replicas = scale.spec?.replicas ?? 0;
  const object = cloneJson(old);
  if (valueAtPath(old, specReplicasPath) !== replicas) object.metadata.generation = (old.metadata.generation ?? 0) + 1;
  object.metadata.managedFields = managedFieldsForParent(kind, old, scale);
  setAt(object as unknown as JsonObject, steps, replicas);
  return object;
}

function setAt(object: JsonObject, [step = "", ...rest]: readonly string[], value: number): void {
  const inner = own(object, step);
  const next = rest.length === 0 ? value : isJsonObject(inner) ? inner : {};
  setOwn<unknown>(object, step, next);
  if (isJsonObject(next)) setAt(next, rest, value);
}

// The field managers of the replica count are copied from the parent's managed fields to its Scale's, and back.

const SCALE_REPLICAS = fieldAt(["spec", "replicas"]);
/** An object without managed fields is untracked. This entry keeps a Scale tracked when nobody owns its replicas. */
const PLACEHOLDER_MANAGER: Manager = {
  manager: "",
  operation: "Update",
  apiVersion: "autoscaling/v1",
  fields: fieldAt(["kind"]),
};

/** Where the version that a manager wrote keeps the replica count. */
function replicasFor({ custom }: ServedKind, { apiVersion }: Manager): FieldSet {
  const version = custom?.versions.find(({ type }) => apiVersionOf(type) === apiVersion);
  return fieldAt(splitFieldPath((version?.custom?.scale ?? custom?.scale ?? WORKLOAD_PATHS).specReplicasPath));
}

function inScale(manager: Manager): Manager {
  return { ...manager, apiVersion: PLACEHOLDER_MANAGER.apiVersion, fields: SCALE_REPLICAS };
}

function managedFieldsForScale(kind: ServedKind, { metadata }: KubeObject): ManagedFieldsEntry[] | undefined {
  const owners = readManagers(metadata.managedFields)?.filter((each) =>
    intersection(each.fields, replicasFor(kind, each)),
  );
  return owners && writeManagers([PLACEHOLDER_MANAGER, ...owners.map(inScale)]);
}

function managedFieldsForParent(
  kind: ServedKind,
  parent: KubeObject,
  scale: KubeObject,
): ManagedFieldsEntry[] | undefined {
  const owners = (readManagers(scale.metadata.managedFields) ?? []).filter(({ fields }) =>
    intersection(fields, SCALE_REPLICAS),
  );
  const managers = new Map<string, Manager>();
  /** The version of each owner's entry in the parent, in which its other fields are spelled too. */
  const versions = new Map<string, string>();
  for (const manager of readManagers(parent.metadata.managedFields) ?? []) {
    const replicas = replicasFor(kind, manager);
    if (intersection(manager.fields, replicas)) versions.set(managerId(inScale(manager)), manager.apiVersion);
    managers.set(managerId(manager), { ...manager, fields: difference(manager.fields, replicas) });
  }
  for (const owner of owners) {
    const inParent = { ...owner, apiVersion: versions.get(managerId(owner)) ?? parent.apiVersion ?? "" };
    managers.set(managerId(inParent), {
      ...inParent,
      fields: union([managers.get(managerId(inParent))?.fields, replicasFor(kind, inParent)]),
    });
  }
  return writeManagers([...managers.values()]);
}

function fieldAt(path: readonly string[]): FieldSet {
  return path.reduceRight<FieldSet>((inner, step) => ({ [`f:${step}`]: inner }), LEAF);
}
