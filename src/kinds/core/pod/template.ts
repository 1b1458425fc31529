// A workload's pod template, and the selector that must find the pods made from it.

import { type Causes, invalidValue, notSupported, required } from "../../../model/causes.ts";
import type { KubeObject, ObjectMeta } from "../../../model/objects.ts";
import { type LabelSelector, matchesLabels, requirementsOf } from "../../../model/selectors.ts";
import type { PodSpec } from "../../../model/types/pod.ts";
import { labelCauses } from "../../../registry/metadata.ts";
import type { Strategy } from "../../../registry/strategy.ts";
import { fixedCauses } from "../../checks.ts";
import type { Defaults } from "../../defaults.ts";
import { filler } from "../../defaults.ts";
import { POD_TEMPLATE } from "./defaults.ts";
import { noEphemeralContainers, podSpecCauses } from "./spec.ts";

export interface Template {
  metadata?: ObjectMeta;
  spec?: PodSpec;
}

export const podTemplateStrategy: Strategy<KubeObject & { template?: Template }> = {
  defaults: filler({ template: POD_TEMPLATE }),
  validate: ({ template }) => templateCauses(template, "template", ["Always", "OnFailure", "Never"]),
};

export function* templateCauses(
  { metadata, spec = {} }: Template = {},
  field: string,
  restartPolicies: readonly string[],
  claimTemplates?: readonly string[],
): Causes {
  yield* labelCauses(metadata?.labels, `${field}.metadata.labels`);
  yield* podSpecCauses(spec, `${field}.spec`, claimTemplates);
  yield* noEphemeralContainers(spec, `${field}.spec`);
  if (!restartPolicies.includes(spec.restartPolicy ?? ""))
    yield notSupported(`${field}.spec.restartPolicy`, spec.restartPolicy, restartPolicies);
}

/** An empty selector would adopt every pod of the namespace. */
export function* selectorCauses(selector: LabelSelector | null | undefined, template: Template | undefined): Causes {
  const requirements = requirementsOf(selector ?? {});
  const labels = template?.metadata?.labels;
  if (requirements.length === 0) yield required("spec.selector", "it must select by at least one label");
  else if (!matchesLabels(requirements, labels))
    yield invalidValue("spec.template.metadata.labels", labels ?? {}, "`selector` does not match template `labels`");
}

export interface Workload<Selector = LabelSelector> extends KubeObject {
  spec?: { replicas?: number; selector?: Selector | null; template?: Template; volumeClaimTemplates?: KubeObject[] };
}

export const REPLICATED: Defaults = { replicas: 1, template: POD_TEMPLATE };

export function* workloadCauses(workload: Workload, old?: Workload): Causes {
  const { replicas = 0, selector, template, volumeClaimTemplates } = workload.spec ?? {};
  if (replicas < 0) yield invalidValue("spec.replicas", replicas, "must not be negative");
  yield* selectorCauses(selector, template);
  const claims = volumeClaimTemplates?.map(({ metadata }) => metadata.name ?? "");
  yield* templateCauses(template, "spec.template", ["Always"], claims);
  yield* fixedCauses(workload, old, "spec.selector");
}
