// Drops the fields of a pod spec whose features are off by default in Kubernetes 1.34.
// Upstream: k8s.io/kubernetes/pkg/api/pod/util.go.
import { type JsonObject, valueAt } from "../../../base/json.ts";
import type { ResourceId } from "../../../model/objects.ts";
import {
  CONTAINER_LISTS,
  type Container,
  containersOf,
  PODS,
  type PodSpec,
  TEMPLATE_PATHS,
  type Volume,
} from "../../../model/types/pod.ts";
import type { Strategy } from "../../../registry/strategy.ts";

/** Is given the name of each disabled field that is set, and a function that drops it. */
type Visitor = (key: string, drop: () => void) => void;

/** The strategy, with a `prepare` that first drops them. A field that the stored object uses is kept. */
export function droppingDisabledFields(id: ResourceId, strategy: Strategy): Strategy {
  const template = id === PODS ? [] : TEMPLATE_PATHS.get(id);
  if (!template) return strategy;
  const path = [...template, "spec"];
  return {
    ...strategy,
    prepare(object, old, ctx) {
      let inUse: Set<string> | undefined;
      visitDisabledFields(valueAt(object, path) ?? {}, (key, drop) => {
        inUse ??= findFieldsInUse(valueAt(old, path) ?? {});
        if (!inUse.has(key)) drop();
      });
      strategy.prepare?.(object, old, ctx);
    },
  };
}

function findFieldsInUse(spec: PodSpec): Set<string> {
  const keys = new Set<string>();
  visitDisabledFields(spec, (key) => keys.add(key));
  return keys;
}

function visitDisabledFields(spec: PodSpec, visitor: Visitor): void {
  const visit = (holder: object | undefined, key: string): void => {
    if (holder && key in holder) visitor(key, () => delete (holder as JsonObject)[key]);
  };
  visit(spec, "hostnameOverride");
  if (spec.volumes?.some(isImageVolume)) visitor("image", () => dropImageVolumes(spec));
  for (const volume of spec.volumes ?? []) {
    for (const source of volume.projected?.sources ?? []) {
      visit(source, "clusterTrustBundle");
      visit(source, "podCertificate");
    }
  }
  for (const list of CONTAINER_LISTS) {
    for (const container of spec[list] ?? []) {
      if (list !== "initContainers" || container.restartPolicy !== "Always") visit(container, "restartPolicy");
      visit(container, "restartPolicyRules");
      const { lifecycle } = container;
      if (lifecycle && "stopSignal" in lifecycle) visitor("stopSignal", () => dropStopSignal(container, lifecycle));
      // As a variable's only source it is left for validation, which can then say why the variable is refused.
      for (const { valueFrom } of container.env ?? [])
        if (valueFrom && Object.keys(valueFrom).length > 1) visit(valueFrom, "fileKeyRef");
    }
  }
}

function isImageVolume(volume: Volume): boolean {
  return "image" in volume;
}

/** The whole volume goes, and every mount of it. */
function dropImageVolumes(spec: PodSpec): void {
  const names = new Set(spec.volumes?.filter(isImageVolume).map(({ name }) => name));
  spec.volumes = spec.volumes?.filter((volume) => !isImageVolume(volume));
  if (!spec.volumes?.length) delete spec.volumes;
  for (const [container] of containersOf(spec, "")) {
    container.volumeMounts = container.volumeMounts?.filter(({ name }) => !names.has(name));
    if (!container.volumeMounts?.length) delete container.volumeMounts;
  }
}

function dropStopSignal(container: Container, lifecycle: { stopSignal: unknown }): void {
  delete lifecycle.stopSignal;
  if (Object.keys(lifecycle).length === 0) delete container.lifecycle;
}
