// The `resize` subresource, which must keep a pod's class of service.

import { equalJson } from "../../../base/json.ts";
import { type Causes, forbiddenField, invalidValue } from "../../../model/causes.ts";
import type { Container, Pod, PodSpec, Resources } from "../../../model/types/pod.ts";
import { amountOf } from "../../amount.ts";
import { keepMetadata, without } from "../../checks.ts";
import { COMPUTE, hasPodLevelResources, qosClassOf } from "./qos.ts";

const LISTS = ["containers", "initContainers"] as const;

/** A list with other containers is taken whole, so that validation refuses it. */
export function takeResize(result: Pod, sent: Pod, old: Pod): void {
  keepMetadata(result, sent, old);
  for (const list of LISTS) {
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

export function* resizeCauses(spec: PodSpec, old: PodSpec): Causes {
  if (hasPodLevelResources(old)) yield forbiddenField("spec", "a pod with resources of its own cannot be resized");
  if (qosClassOf(spec) !== qosClassOf(old)) yield invalidValue("spec", undefined, "a resize must keep the QoS class");
  for (const list of LISTS) {
    const [containers, before] = [spec[list] ?? [], old[list] ?? []];
    if (!equalJson(namesOf(containers), namesOf(before))) {
      yield forbiddenField(`spec.${list}`, "a resize cannot add, remove, rename or reorder containers");
      continue;
    }
    for (const [index, { resources = {}, restartPolicy }] of containers.entries()) {
      const [field, was] = [`spec.${list}[${index}].resources`, before[index]?.resources ?? {}];
      if (list === "containers" || restartPolicy === "Always") yield* resourceCauses(resources, was, field);
      else if (!equalJson(resources, was))
        yield forbiddenField(field, "only an init container that restarts can be resized");
    }
  }
}

function* resourceCauses(resources: Resources, old: Resources, field: string): Causes {
  if (!equalJson(fixedPart(resources), fixedPart(old))) yield forbiddenField(field, "only cpu and memory can change");
  const { requests, limits } = resources;
  for (const name of COMPUTE) {
    if ((old.requests?.[name] && !requests?.[name]) || (old.limits?.[name] && !limits?.[name]))
      yield forbiddenField(field, `a request or limit of ${name} cannot be removed`);
    if (limits?.[name] && amountOf(requests?.[name]) > amountOf(limits[name]))
      yield invalidValue(`${field}.requests`, requests?.[name], `must not exceed the limit of ${name}`);
  }
}

function fixedPart(resources: Resources): object {
  return {
    ...resources,
    requests: without(resources.requests, ...COMPUTE),
    limits: without(resources.limits, ...COMPUTE),
  };
}
