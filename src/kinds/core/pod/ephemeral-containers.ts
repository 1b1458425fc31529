// The `ephemeralcontainers` subresource: the one write that may give a pod new references.
// Upstream: k8s.io/kubernetes/pkg/registry/core/pod/strategy.go.

import { equalJson, equivalent } from "../../../base/json.ts";
import { type Causes, forbiddenField, valueNotFound } from "../../../model/causes.ts";
import type { Container, Pod, PodSpec } from "../../../model/types/pod.ts";
import { keepMetadata } from "../../checks.ts";

const FIELD = "spec.ephemeralContainers";
const NOT_FOR_EPHEMERAL = [
  "ports",
  "resources",
  "resizePolicy",
  "restartPolicy",
  "lifecycle",
  "livenessProbe",
  "readinessProbe",
  "startupProbe",
];

export function takeEphemeralContainers(result: Pod, sent: Pod, old: Pod): void {
  keepMetadata(result, sent, old);
  result.spec = { ...result.spec, ephemeralContainers: sent.spec?.ephemeralContainers };
}

export function* validateEphemeralContainers(spec: PodSpec, old: PodSpec): Causes {
  const byName = new Map(spec.ephemeralContainers?.map((container) => [container.name, container]));
  for (const container of old.ephemeralContainers ?? []) {
    if (!equalJson(container, byName.get(container.name)))
      yield forbiddenField(FIELD, `the container ${JSON.stringify(container.name)} cannot be changed or removed`);
  }
  const targets = new Set([...(spec.containers ?? []), ...(spec.initContainers ?? [])].map(({ name }) => name));
  for (const [index, container] of (spec.ephemeralContainers ?? []).entries()) {
    const { targetContainerName: target } = container;
    if (target && !targets.has(target)) yield valueNotFound(`${FIELD}[${index}].targetContainerName`, target);
    for (const field of unsupportedFields(container))
      yield forbiddenField(`${FIELD}[${index}].${field}`, "cannot be set for an ephemeral container");
  }
}

function unsupportedFields(container: Container): string[] {
  const set = Object.entries(container).filter(
    ([key, value]) => NOT_FOR_EPHEMERAL.includes(key) && !equivalent(value, undefined),
  );
  const hasSubPath = container.volumeMounts?.some(({ subPath, subPathExpr }) => subPath || subPathExpr);
  return [...set.map(([key]) => key), ...(hasSubPath ? ["volumeMounts.subPath"] : [])];
}
