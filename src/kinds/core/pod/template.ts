// PodTemplates, and the pod template that every workload holds.
// Upstream: k8s.io/kubernetes/pkg/registry/core/podtemplate.

import { type Causes, notSupported } from "../../../model/causes.ts";
import type { KubeObject, ObjectMeta } from "../../../model/objects.ts";
import type { PodSpec } from "../../../model/types/pod.ts";
import { annotationCauses, labelCauses } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { buildDefaulter } from "../../defaults.ts";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations.ts";
import { POD_TEMPLATE } from "./defaults.ts";
import { forbidEphemeralContainers, validatePodSpec } from "./spec.ts";

export interface Template {
  metadata?: ObjectMeta;
  spec?: PodSpec;
}

export const podTemplateStrategy: Strategy<KubeObject & { template?: Template }> = {
  defaults: buildDefaulter({ template: POD_TEMPLATE }),
  validate: ({ template }) => validatePodTemplate(template, "template", ["Always", "OnFailure", "Never"]),
};

export function* validatePodTemplate(
  { metadata, spec = {} }: Template = {},
  field: string,
  restartPolicies: readonly string[],
  pvcTemplates?: readonly string[],
): Causes {
  yield* labelCauses(metadata?.labels, `${field}.metadata.labels`);
  if (metadata?.annotations) {
    yield* annotationCauses(metadata.annotations, `${field}.metadata.annotations`);
    yield* validatePodAnnotations(metadata.annotations, spec, `${field}.metadata.annotations`);
    yield* validateProfilesAgree(metadata.annotations, spec, `${field}.spec`, false);
  }
  yield* validatePodSpec(spec, `${field}.spec`, pvcTemplates);
  yield* forbidEphemeralContainers(spec, `${field}.spec`);
  if (!restartPolicies.includes(spec.restartPolicy ?? ""))
    yield notSupported(`${field}.spec.restartPolicy`, spec.restartPolicy, restartPolicies);
}
