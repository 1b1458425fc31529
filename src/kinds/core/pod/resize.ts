// The `resize` subresource, and the QoS class that a resize must keep.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/strategy.go.

import { equalJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../../model/causes.ts";
import type { Container, Pod, PodSpec, ResourceRequirements } from "../../../model/types/pod.ts";
import { approximateQuantity, keepMetadata, without } from "../../checks.ts";
import { byAmount, COMPUTE_RESOURCES } from "./resources.ts";

const CONTAINER_LISTS = ["containers", "initContainers"] as const;

/** A list whose container names differ is copied whole, so that validation refuses it. */
export function takeResize(result: Pod, sent: Pod, old: Pod): void {
  keepMetadata(result, sent, old);
  for (const list of CONTAINER_LISTS) {
    const [kept, given] = [result.spec?.[list] ?? [], sent.spec?.[list] ?? []];
    if (!equalJson(namesOf(kept), namesOf(given))) result.spec = { ...result.spec, [list]: given };
    else
      for (const [index, { resources, resizePolicy }] of given.entries())
        Object.assign(kept[index] ?? {}, { resources, resizePolicy });
  }
}

function namesOf(containers: readonly Container[]): unknown[] {
  return containers.map(({ name }) => name);
}

export function* validateResize(spec: PodSpec, old: PodSpec): Causes {
  if (hasPodLevelResources(old)) yield forbiddenField("spec", "a pod with resources of its own cannot be resized");
  if (old.os?.name === "windows") yield forbiddenField("spec", "a windows pod cannot be resized");
  if (computeQosClass(spec) !== computeQosClass(old))
    yield invalidValue("spec", undefined, "a resize must keep the QoS class");
  for (const list of CONTAINER_LISTS) {
    const [containers, before] = [spec[list] ?? [], old[list] ?? []];
    if (!equalJson(namesOf(containers), namesOf(before))) {
      yield forbiddenField(`spec.${list}`, "a resize cannot add, remove, rename or reorder containers");
      continue;
    }
    for (const [index, { resources = {}, restartPolicy }] of containers.entries()) {
      const [field, was] = [`spec.${list}[${index}].resources`, before[index]?.resources ?? {}];
      if (list === "containers" || restartPolicy === "Always") yield* validateResources(resources, was, field);
      else if (!equalJson(byAmount(resources), byAmount(was)))
        yield forbiddenField(field, "only an init container that restarts can be resized");
    }
  }
}

function* validateResources(resources: ResourceRequirements, old: ResourceRequirements, field: string): Causes {
  if (!equalJson(immutablePart(resources), immutablePart(old)))
    yield forbiddenField(field, "only cpu and memory can change");
  const { requests, limits } = resources;
  for (const name of COMPUTE_RESOURCES) {
    if ((old.requests?.[name] && !requests?.[name]) || (old.limits?.[name] && !limits?.[name]))
      yield forbiddenField(field, `a request or limit of ${name} cannot be removed`);
  }
}

function immutablePart(resources: ResourceRequirements): object {
  return {
    ...resources,
    requests: without(resources.requests, ...COMPUTE_RESOURCES),
    limits: without(resources.limits, ...COMPUTE_RESOURCES),
  };
}

export function computeQosClass(spec: PodSpec): string {
  const all = hasPodLevelResources(spec)
    ? [spec.resources]
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ resources }) => resources);
  if (!all.some((each) => each?.requests || each?.limits)) return "BestEffort";
  const pairs = all.flatMap((each) =>
    each?.requests || each?.limits
      ? COMPUTE_RESOURCES.map((name) => ({
          request: approximateQuantity(each.requests?.[name]),
          limit: approximateQuantity(each.limits?.[name]),
        }))
      : { request: 0, limit: 0 },
  );
  if (pairs.every(({ request, limit }) => request <= 0 && limit <= 0)) return "BestEffort";
  return pairs.every(({ request, limit }) => limit > 0 && request === limit) ? "Guaranteed" : "Burstable";
}

function hasPodLevelResources({ resources }: PodSpec): boolean {
  return COMPUTE_RESOURCES.some((name) => resources?.requests?.[name] ?? resources?.limits?.[name]);
}
