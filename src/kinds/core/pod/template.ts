// PodTemplates, and what all workloads share: a pod template, and a selector that must match its pods.
// Upstream: k8s.io/kubernetes/pkg/registry/core/podtemplate.

import { type Causes, invalidValue, notSupported, required } from "../../../model/causes.ts";
import type { KubeObject, ObjectMeta } from "../../../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../../model/selectors.ts";
import type { PodSpec } from "../../../model/types/pod.ts";
import { labelCauses } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { validateImmutable } from "../../checks.ts";
import type { Defaults } from "../../defaults.ts";
import { buildDefaulter } from "../../defaults.ts";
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
  yield* validatePodSpec(spec, `${field}.spec`, pvcTemplates);
  yield* forbidEphemeralContainers(spec, `${field}.spec`);
  if (!restartPolicies.includes(spec.restartPolicy ?? ""))
    yield notSupported(`${field}.spec.restartPolicy`, spec.restartPolicy, restartPolicies);
}

/** An empty selector would adopt every pod of the namespace. */
export function* validateSelector(selector: LabelSelector | null | undefined, template: Template | undefined): Causes {
  const requirements = requirementsOf(selector ?? {});
  const labels = template?.metadata?.labels;
  if (requirements.length === 0) yield required("spec.selector", "it must select by at least one label");
  else if (!matchesLabels(requirements, labels))
    yield invalidValue("spec.template.metadata.labels", labels ?? {}, "`selector` does not match template `labels`");
}

export interface Workload<Selector = LabelSelector> extends KubeObject {
  spec?: { replicas?: number; selector?: Selector | null; template?: Template; volumeClaimTemplates?: KubeObject[] };
}

export const REPLICATED_SPEC: Defaults = { replicas: 1, template: POD_TEMPLATE };

export function* validateWorkload(workload: Workload, old?: Workload): Causes {
  const { replicas = 0, selector, template, volumeClaimTemplates } = workload.spec ?? {};
  if (replicas < 0) yield invalidValue("spec.replicas", replicas, "must not be negative");
  yield* validateSelector(selector, template);
  const pvcNames = volumeClaimTemplates?.map(({ metadata }) => metadata.name ?? "");
  yield* validatePodTemplate(template, "spec.template", ["Always"], pvcNames);
  yield* validateImmutable(workload, old, "spec.selector");
}
