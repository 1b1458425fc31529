// `scale` as a kind of its own that is stored inside its parent, so that every verb works on it as on any object.

import type { JsonObject } from "../../base/json.ts";
import { cloneJson, isJsonObject, own, setOwn } from "../../base/json.ts";
import { invalidValue } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { selectorText } from "../../model/selector-syntax.ts";
import type { LabelSelector } from "../../model/selectors.ts";
import { builtInSchema, type ServedKind } from "../../registry/catalog.ts";
import { stepsOf, valueAtPath } from "../../registry/field-paths.ts";
import type { Strategy } from "../../registry/strategy.ts";
import type { ObjectReader } from "../../store/cluster.ts";
import { ownersInParent, ownersInScale } from "./scale-owners.ts";

interface Scale extends KubeObject {
  spec?: { replicas?: number };
  status?: { replicas: number; selector?: string };
}

const SCALE = { group: "autoscaling", version: "v1", kind: "Scale" };
const WORKLOAD_PATHS = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };

export function scaleKind(objects: ObjectReader, parent: ServedKind): ServedKind {
  const { resource, read, write } = parent.storage;
  // If the parent is no longer the one that the Scale was made from, the commit fails on its revision.
  const parentOf = ({ metadata: { namespace = "", name = "" } }: KubeObject): KubeObject =>
    read(objects.get(resource, namespace, name) ?? { metadata: { namespace, name } });
  const rules: Strategy<Scale> = {
    name: parent.strategy.name,
    subresources: {
      scale: {
        // No label or finalizer is taken, and another uid only to be refused.
        take(result, { spec, metadata: { uid } }, old) {
          result.spec = spec;
          result.metadata = { ...old.metadata, uid };
        },
      },
    },
    async validate(scale, _old, _subresource, warn) {
      const replicas = scale.spec?.replicas ?? 0;
      if (replicas < 0) return [invalidValue("spec.replicas", replicas, "must not be negative")];
      const old = parentOf(scale);
      return (await parent.strategy.validate?.(scaled(parent, old, scale), old, "", warn)) ?? [];
    },
  };
  return {
    type: { ...parent.type, ...SCALE, subresources: [{ name: "scale", kind: SCALE, verbs: [] }] },
    parent,
    schema: builtInSchema(SCALE),
    strategy: rules as Strategy,
    storage: {
      resource,
      read: (stored) => scaleOf(parent, read(stored)),
      write: (scale) => write(scaled(parent, parentOf(scale), scale as Scale)),
    },
    shown: ({ metadata: { managedFields, ...metadata }, ...scale }) => ({ ...scale, metadata }),
  };
}

function scaleOf(kind: ServedKind, object: KubeObject): Scale {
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
      managedFields: ownersInScale(object, stepsOf(specReplicasPath)),
    },
    spec: { replicas: count(specReplicasPath) || undefined },
    status: { replicas: count(statusReplicasPath), selector: selectorOf(kind, object) || undefined },
  };
}

function selectorOf({ custom, type }: ServedKind, object: KubeObject): string {
  if (custom)
    return String((custom.scale?.labelSelectorPath && valueAtPath(object, custom.scale.labelSelectorPath)) ?? "");
  const selector = valueAtPath(object, ".spec.selector") ?? {};
  return selectorText((type.group === "" ? { matchLabels: selector } : selector) as LabelSelector);
}

function scaled(kind: ServedKind, old: KubeObject, scale: Scale): KubeObject {
  const { specReplicasPath } = kind.custom?.scale ?? WORKLOAD_PATHS;
  const steps = stepsOf(specReplicasPath);
  const replicas = scale.spec?.replicas ?? 0;
  const object = cloneJson(old);
  if (valueAtPath(old, specReplicasPath) !== replicas) object.metadata.generation = (old.metadata.generation ?? 0) + 1;
  object.metadata.managedFields = ownersInParent(old, scale, steps);
  setAt(object as unknown as JsonObject, steps, replicas);
  return object;
}

function setAt(object: JsonObject, [step = "", ...rest]: readonly string[], value: number): void {
  const inner = own(object, step);
  const next = rest.length === 0 ? value : isJsonObject(inner) ? inner : {};
  setOwn<unknown>(object, step, next);
  if (isJsonObject(next)) setAt(next, rest, value);
}
